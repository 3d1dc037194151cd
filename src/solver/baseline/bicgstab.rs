//! Method `bicgstab` (van der Vorst 1992), without a preconditioner, stopped when the norm of the
//! residual has fallen by the tolerance. After a breakdown it restarts from the current residual.

use nalgebra::DVector;
use sprs::CsMat;

use super::stopping::Stopping;
use crate::error::Result;

pub(super) fn solve(matrix: &CsMat<f64>, b: &[f64], stopping: &Stopping<'_>) -> Result<Vec<f64>> {
    let multiply = |x: &DVector<f64>, product: &mut DVector<f64>| {
        product.fill(0.0);
        sprs::prod::mul_acc_mat_vec_csr(matrix.view(), x.as_slice(), product.as_mut_slice());
    };
    let mut r = DVector::from_column_slice(b);
    let goal = stopping.tolerance * r.norm();
    let [mut x, mut p, mut v, mut t, mut shadow] = std::array::from_fn(|_| DVector::zeros(b.len()));
    let mut rho = 1.0;
    let mut alpha = 1.0;
    let mut omega = 1.0;
    stopping.repeat(|| {
        let previous = std::mem::replace(&mut rho, shadow.dot(&r));
        if rho.abs() <= f64::EPSILON * shadow.norm() * r.norm() {
            shadow.copy_from(&r);
            p.copy_from(&r);
            rho = r.norm_squared();
        } else {
            p.axpy(-omega, &v, 1.0);
            p.axpy(1.0, &r, rho / previous * (alpha / omega));
        }
        multiply(&p, &mut v);
        alpha = rho / shadow.dot(&v);
        x.axpy(alpha, &p, 1.0);
        r.axpy(-alpha, &v, 1.0);
        if r.norm() > goal {
            multiply(&r, &mut t);
            omega = t.dot(&r) / t.norm_squared();
            x.axpy(omega, &r, 1.0);
            r.axpy(-omega, &t, 1.0);
        }
        let norm = r.norm();
        if !norm.is_finite() {
            x.fill(f64::NAN);
        }
        norm <= goal || !norm.is_finite()
    })?;
    Ok(x.data.into())
}
