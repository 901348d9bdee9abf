//! A function's interface: all that the machine interpreter learns of the IR.

use rustc_hash::FxHashMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signature {
    pub convention: Convention,
    pub parameters: Vec<Parameter>,
    /// `None` for `void`.
    pub result: Option<Parameter>,
    /// The function's string attributes, such as `amdgpu-no-dispatch-ptr` and
    /// `InitialPSInputAddr`. One with no value has the empty string.
    pub attributes: FxHashMap<String, String>,
    /// The mode that a caller or a graphics driver sets. A kernel's descriptor has its own.
    pub float_mode: FloatMode,
    /// All its callers are compiled with it, so LLVM may have them save registers in its place.
    pub has_known_callers: bool,
    /// It asks for lanes to be written that may be inactive, as `llvm.amdgcn.writelane` does.
    pub writes_idle_lanes: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convention {
    /// `amdgpu_kernel` and `spir_kernel`.
    Kernel,
    /// `ccc`, `fastcc` and `coldcc`.
    #[default]
    Callable,
    /// `amdgpu_gfx`.
    GraphicsCallable,
    /// `amdgpu_ps`.
    PixelShader,
    /// `amdgpu_cs`.
    ComputeShader,
    /// `amdgpu_vs`, `amdgpu_gs`, `amdgpu_hs`, `amdgpu_es` and `amdgpu_ls`.
    GeometryShader,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatMode {
    pub flushes_f32: bool,
    pub flushes_f16_and_f64: bool,
    pub ieee: bool,
    pub dx10_clamp: bool,
}

/// A parameter or a result.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// As the IR spells it, without the `%`. Empty for a result.
    pub name: String,
    /// With [`Passing::InMemory`], the type of what the pointer points to.
    pub ty: Type,
    pub passing: Passing,
    /// `inreg`: the value is the same in all lanes.
    pub in_sgprs: bool,
    pub extension: Extension,
    /// Whether any instruction names it. A pixel shader's unused inputs get no registers.
    pub is_used: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// An `sret` pointer is passed like any other.
    Value,
    /// `byref` in a kernel, `byval` elsewhere: the bytes themselves lie among the kernel's
    /// arguments or on the stack, with this alignment.
    InMemory { alignment: u64 },
}

/// What fills the rest of a register that holds a narrow integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    Junk,
    Zero,
    Sign,
}

/// A type with its layout in memory. A value is always given as the bytes of that layout.
#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub shape: Shape,
    /// The distance between two in an array, in bytes.
    pub size: u64,
    pub alignment: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Scalar(Scalar),
    /// The elements are packed bit against bit, even those of `<8 x i1>`.
    Vector(Scalar, u32),
    /// A struct or an array: each member, after its offset in bytes.
    Aggregate(Vec<(u64, Type)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Integer { bits: u32 },
    Half,
    BFloat,
    Float,
    Double,
    Pointer { address_space: u32, bits: u32 },
}

impl Scalar {
    pub fn bits(self) -> u32 {
        match self {
            Scalar::Integer { bits } | Scalar::Pointer { bits, .. } => bits,
            Scalar::Half | Scalar::BFloat => 16,
            Scalar::Float => 32,
            Scalar::Double => 64,
        }
    }
}
