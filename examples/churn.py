"""Fits a chain to a DataFrame of subscribers' monthly plans, and plots how a cohort dwindles.

It needs pandas and matplotlib, and writes churn.png.
"""

import firstpass as fp
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

# Made-up subscribers stand in for your own records: a row for each customer and month.
PLANS = ["trial", "basic", "premium", "left"]
HABITS = [[0, 0.5, 0.1, 0.4], [0, 0.86, 0.05, 0.09], [0, 0.06, 0.9, 0.04]]
random, rows = np.random.default_rng(1), []
for customer in range(2000):
    plan = 0
    for month in range(24):
        rows.append((customer, month, PLANS[plan]))
        if PLANS[plan] == "left":
            break
        plan = int(random.choice(len(PLANS), p=HABITS[plan]))
records = pd.DataFrame(rows, columns=["customer", "month", "plan"])

# Nobody returns from "left", so it becomes the ending.
chain = fp.Chain(records, layout="log", columns=["customer", "month", "plan"])
print(fp.matrix(chain), fp.solve(chain, start="trial", within=12), sep="\n\n")

cohort = fp.trace(chain, turns=36, start="trial").to_pandas()[PLANS]
figure = Figure()
cohort.plot.area(ax=figure.subplots(), xlabel="month", ylabel="share of the cohort", linewidth=0)
figure.savefig("churn.png")
