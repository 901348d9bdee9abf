//! Shrinks an input while the same finding remains.
