//! The page of `report`.
