/// Something that LLVM 22 gets wrong and a pass copies, so that `match` stays meaningful.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quirk {
    pub name: &'static str,
    /// What LLVM does, and why that is wrong.
    pub reason: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirks {
    /// Do as LLVM 22 does.
    On,
    /// Do what is right: `--fix`.
    Off,
}

impl Quirks {
    /// Takes the quirk so that each use in a pass names the one it stands for.
    pub fn has(self, _quirk: Quirk) -> bool {
        self == Quirks::On
    }
}
