//! Memory operands: what an instruction says about the memory it touches.

use bitflags::bitflags;

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct MemFlags: u8 {
        const VOLATILE = 1 << 0;
        const NON_TEMPORAL = 1 << 1;
        const DEREFERENCEABLE = 1 << 2;
        const INVARIANT = 1 << 3;
        const LOAD = 1 << 4;
        const STORE = 1 << 5;
    }
}

impl MemFlags {
    /// In printing order; target flags stand between the fourth and the fifth.
    pub(super) const KEYWORDS: [(MemFlags, &str); 6] = [
        (MemFlags::VOLATILE, "volatile"),
        (MemFlags::NON_TEMPORAL, "non-temporal"),
        (MemFlags::DEREFERENCEABLE, "dereferenceable"),
        (MemFlags::INVARIANT, "invariant"),
        (MemFlags::LOAD, "load"),
        (MemFlags::STORE, "store"),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Ordering {
    /// Each ordering with its keyword and its number in an `ATOMIC_FENCE`.
    const TABLE: [(Ordering, &str, i64); 6] = [
        (Ordering::Unordered, "unordered", 1),
        (Ordering::Monotonic, "monotonic", 2),
        (Ordering::Acquire, "acquire", 4),
        (Ordering::Release, "release", 5),
        (Ordering::AcqRel, "acq_rel", 6),
        (Ordering::SeqCst, "seq_cst", 7),
    ];

    pub fn from_keyword(keyword: &str) -> Option<Ordering> {
        Self::TABLE
            .iter()
            .find(|row| row.1 == keyword)
            .map(|row| row.0)
    }

    pub fn from_fence_operand(number: i64) -> Option<Ordering> {
        Self::TABLE
            .iter()
            .find(|row| row.2 == number)
            .map(|row| row.0)
    }

    pub fn keyword(self) -> &'static str {
        Self::TABLE[self as usize].1
    }

    pub fn acquires(self) -> bool {
        matches!(
            self,
            Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst
        )
    }

    pub fn releases(self) -> bool {
        matches!(
            self,
            Ordering::Release | Ordering::AcqRel | Ordering::SeqCst
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// As printed: `%ir.p`, `@lds`, `%stack.0`, `` `ptr addrspace(1) null` ``, `got`, `unknown-address`.
    pub base: Box<str>,
    pub offset: i64,
}

impl Pointer {
    /// Whether the base is an IR value, not a stack slot or another of the back end's own objects.
    pub fn is_ir_value(&self) -> bool {
        self.base.starts_with(['@', '`']) || self.base.starts_with("%ir.")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MemOperand {
    pub flags: MemFlags,
    /// Such as `amdgpu-noclobber`, without the quotes.
    pub target_flags: Vec<&'static str>,
    /// `None` is the system scope.
    pub scope: Option<&'static str>,
    pub ordering: Option<Ordering>,
    pub failure_ordering: Option<Ordering>,
    /// Without its parentheses: `s32`, `<4 x s32>`, `p1`. `None` is `unknown-size`.
    pub ty: Option<&'static str>,
    pub pointer: Option<Pointer>,
    pub align: Option<u64>,
    pub base_align: Option<u64>,
    /// By keyword: `("!alias.scope", "!5")`.
    pub metadata: Vec<(&'static str, Box<str>)>,
    pub address_space: u32,
}

impl MemOperand {
    pub fn loads(&self) -> bool {
        self.flags.contains(MemFlags::LOAD)
    }

    pub fn stores(&self) -> bool {
        self.flags.contains(MemFlags::STORE)
    }

    pub fn metadata(&self, keyword: &str) -> Option<&str> {
        self.metadata
            .iter()
            .find(|(key, _)| *key == keyword)
            .map(|(_, value)| &**value)
    }

    pub fn size_in_bits(&self) -> Option<u32> {
        let ty = self.ty?;
        let vector = ty
            .strip_prefix('<')
            .and_then(|inner| inner.strip_suffix('>')?.split_once(" x "));
        let (lanes, element) = vector.unwrap_or(("1", ty));
        let digits = element
            .trim_start_matches(char::is_alphabetic)
            .parse()
            .ok()?;
        let element_bits = if element.starts_with('p') {
            pointer_bits(digits)
        } else {
            digits
        };
        lanes.parse::<u32>().ok()?.checked_mul(element_bits)
    }
}

fn pointer_bits(address_space: u32) -> u32 {
    match address_space {
        2 | 3 | 5 | 6 => 32,
        7 => 160,
        8 => 128,
        9 => 192,
        _ => 64,
    }
}
