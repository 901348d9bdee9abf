//! Comparison before register allocation: up to the numbers of virtual registers and blocks.
