//! Powers of a small chain by repeated squaring.
