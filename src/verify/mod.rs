//! The second opinion: is this code safe, and does it compute the right values? Nothing here may
//! import `passes`.

pub mod hazards;
pub mod lanes;
