//! Two interpreters, one for IR and one for machine code, and what passes between them.
//!
//! The IR runs first, and invents its inputs as it needs them. That gives a [`launch::Launch`].
//! The machine code then runs on the same launch, and leaves [`effects::Effects`] to compare.
//! The interpreters share these plain types and no arithmetic, as a shared slip would hide a bug.

pub mod effects;
pub mod inputs;
pub mod ir;
pub mod launch;
pub mod machine;
pub mod memory;
pub mod signature;
