//! Timing methods on families of models.
