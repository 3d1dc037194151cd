//! Many exact numbers, with their doubles side by side.

use super::{Exact, Form};

/// A list whose doubles serve a solver as they stand, and in which plain doubles take no more room.
#[derive(Clone, Debug, Default)]
pub(crate) struct ExactList {
    nearest: Vec<f64>,
    /// Any number past these is a double.
    forms: Vec<Form>,
}

impl ExactList {
    pub fn zeros(len: usize) -> Self {
        Self { nearest: vec![0.0; len], forms: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.nearest.len()
    }

    #[inline(always)]
    pub fn push(&mut self, number: Exact) {
        if !number.is_double() {
            self.forms.resize(self.nearest.len(), Form::Double);
            self.forms.push(number.form);
        }
        self.nearest.push(number.nearest);
    }

    /// Adds `amount` to the number at `index`.
    #[inline(always)]
    pub fn increase(&mut self, index: usize, amount: &Exact) {
        if self.nearest[index] == 0.0 && amount.is_double() && self.are_doubles() {
            self.nearest[index] = amount.nearest;
            return;
        }
        let sum = self.get(index).plus(amount);
        if self.forms.len() <= index {
            self.forms.resize(index + 1, Form::Double);
        }
        self.forms[index] = sum.form;
        self.nearest[index] = sum.nearest;
    }

    /// Adds the first of so many `expected` doubles.
    pub fn extend_doubles(&mut self, finite: &[f64], expected: usize) {
        self.nearest.reserve(expected);
        self.nearest.extend_from_slice(finite);
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Exact {
        Exact { nearest: self.nearest[index], form: self.form(index).clone() }
    }

    #[inline(always)]
    fn form(&self, index: usize) -> &Form {
        self.forms.get(index).unwrap_or(&Form::Double)
    }

    /// Whether `number` is stored at `index`, and alike.
    #[inline(always)]
    pub fn holds(&self, index: usize, number: &Exact) -> bool {
        self.nearest[index] == number.nearest && *self.form(index) == number.form
    }

    /// [`Exact::to_f64`] of each.
    #[inline(always)]
    pub fn doubles(&self) -> &[f64] {
        &self.nearest
    }

    /// Whether [`Self::doubles`] lose nothing.
    pub fn are_doubles(&self) -> bool {
        self.forms.is_empty()
    }

    pub fn forget_negatives(&mut self) {
        for (index, nearest) in self.nearest.iter_mut().enumerate().filter(|entry| *entry.1 < 0.0) {
            *nearest = 0.0;
            if let Some(form) = self.forms.get_mut(index) {
                *form = Form::Double;
            }
        }
    }

    /// The memory that the numbers occupy, roughly.
    pub fn bytes(&self) -> f64 {
        (size_of_val(&self.nearest[..]) + size_of_val(&self.forms[..])) as f64
    }
}
