//! What an instruction does, from its name alone. LLVM's own flags have been the bug before.
//!
//! One table serves assembly and MIR, whose opcodes are the oldest mnemonics with suffixes.

use std::cell::RefCell;

use bitflags::bitflags;
use rustc_hash::FxHashMap;

use super::hardware::Pipe;
use crate::gpu::{Counter, Half, WaitOpcode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Label,
    Nop,
    /// Touches nothing that the checker follows, like `s_clause` or `s_setprio`.
    Hint,
    Wait,
    /// The memory legalizer's request for a wait on direct loads to LDS.
    DirectLoadWait,
    Salu,
    Valu(Pipe),
    Memory(Unit, Action),
    Cache(Cache),
    Export,
    /// An LDS direct or parameter load, which counts on expcnt.
    ParameterLoad,
    Message,
    Barrier,
    /// Any part of a split barrier.
    SplitBarrier,
    Jump,
    Branch,
    /// To an address in a register or an expression. The builder decides what it is.
    IndirectJump,
    Call,
    TailCall,
    Return,
    /// A shader part falls into the next.
    Epilog,
    End,
    Trap,
    /// Expert scheduling is turned on or off.
    ModeSwitch,
    /// Comes before a piece of inline assembly, and has the registers that it declares.
    InlineAssembly,
}

impl Kind {
    /// Control never goes on to the next operation.
    pub fn ends_flow(self) -> bool {
        matches!(
            self,
            Kind::Jump | Kind::TailCall | Kind::Return | Kind::Epilog | Kind::End
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    Scalar,
    Lds,
    Gds,
    Buffer,
    Image,
    Sampler,
    Bvh,
    Global,
    Scratch,
    Flat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Load,
    Store,
    Atomic,
    /// From memory straight to LDS.
    DirectLoad,
    /// Counts like a load and touches no memory: a permute, a clock.
    Query,
    /// On no counter, or on one that is the programmer's to wait on: prefetches, asynchronous copies.
    Untracked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cache {
    WriteBack,
    Invalidate,
    /// The invalidates before gfx942 and gfx12, of which no source says how they count.
    OldInvalidate,
    ScalarWriteBack,
    ScalarOther,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u32 {
        // From the name.
        const ALWAYS_GDS = 1 << 0;
        const POINT_SAMPLE = 1 << 1;
        const READS_VCCZ = 1 << 2;
        const READS_VCC = 1 << 3;
        const READS_SCC = 1 << 4;
        const WRITES_SCC = 1 << 5;
        const WRITES_EXEC = 1 << 6;
        /// SCC arrives later, on kmcnt.
        const LATE_SCC = 1 << 7;
        const AWAITS_BARRIER = 1 << 8;
        /// Reaches registers that its operands do not name.
        const INDEXED = 1 << 9;
        /// A scalar second operand of four or more is a carry out.
        const CARRIES = 1 << 10;
        const COMPARES = 1 << 11;
        /// Has a `wait_exp` field.
        const INTERPOLATES = 1 << 12;
        // From the operands.
        const RETURNS = 1 << 16;
        /// Has cache bits that atomic and volatile accesses get.
        const COHERENT = 1 << 17;
        const AGENT_SCOPE = 1 << 18;
        const SYSTEM_SCOPE = 1 << 19;
        const DEALLOCATES = 1 << 20;
        const GS_DONE = 1 << 21;
        const POSITION = 1 << 22;
        const PARAMETER = 1 << 23;
        // From the surroundings.
        const INLINE = 1 << 24;
        /// A wait that the source asks for.
        const OWN = 1 << 25;
        const FENCED = 1 << 26;
        /// An epilog that only the end of the code suggests.
        const GUESSED = 1 << 27;
        /// A wait that may serve code which the checker does not see beside it.
        const NO_ADVICE = 1 << 28;
    }
}

/// How a wait instruction states its counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitForm {
    Encoded(WaitOpcode),
    /// `s_waitcnt_vmcnt null, 0`
    WithRegister(Counter),
    Everything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode {
    pub kind: Kind,
    pub traits: Traits,
    /// How many of its leading operands assembly writes.
    pub results: u8,
    /// The half of its data register that a 16-bit load or a narrow store uses.
    pub half: Option<Half>,
    pub wait: Option<WaitForm>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Assembly,
    Mir,
}

/// The second word of each VALU and SALU mnemonic. A new GPU adds many variants and few of these.
const VALU_STEMS: &str = "accvgpr add add3 addc alignbit alignbyte and ashr ashrrev bcnt bfe bfi bfm bfrev bitop3 \
    ceil clrexcp cls clz cmp cmps cmpsx cmpx cndmask cos ctz cubeid cubema cubesc cubetc cvt div dot2 dot2acc dot2c \
    dot4 dot4c dot8 dot8c dual exp ffbh ffbl floor fma fmaak fmac fmamk fract frexp illegal indirect interp ldexp \
    lerp log lshl lshlrev lshr lshrrev mac mad madak madmk max max3 maximum maximum3 maximumminimum maxmin mbcnt \
    med3 mfma min min3 minimum minimum3 minimummaximum minmax mov movreld movrels movrelsd mqsad msad mul mullit \
    nop not or or3 pack perm permlane permlane16 permlane32 permlane64 permlanex16 pipeflush pk prng qsad rcp \
    readfirstlane readlane rndne rsq s sad sat screen sin smfmac sqrt sub subb subbrev subrev swap swaprel swmmac \
    tanh trig trunc wmma writelane xad xnor xor xor3";
const SALU_STEMS_WRITING_SCC: &str = "abs absdiff add addc addk and andn1 andn2 ashr bcnt0 bcnt1 bfe lshl lshl1 \
    lshl2 lshl3 lshl4 lshr max min nand nor not or orn1 orn2 quadmask sub subb wqm xnor xor";
const SALU_STEMS: &str = "bfm bitreplicate bitset0 bitset1 brev ceil cls clz cmov cmovk cselect ctz cvt ff0 ff1 \
    flbit floor fmaak fmac fmamk getpc getreg maximum minimum mov movk movreld movrels movrelsd mul mulk pack rndne \
    sext trunc";
const HINT_STEMS: &str = "clause code decperflevel delay denorm icache incperflevel inst monitor round sethalt \
    setkill setprio singleuse sleep ttracedata version wakeup";
/// The words of memory mnemonics. One that is new may mean a new counter, as `async` once did.
const MEMORY_WORDS: &str = "2addr add addtid all and append arrive async atomic b b128 b16 b256 b32 b4 b512 b6 b64 \
    b8 b96 barrier bf16 block bpermute br buffer bvh bvh64 bvh8 byte c cd cl clamp cmpst cmpstore cmpswap cond \
    condxchg32 consume count csub d d16 dec dual dword dwordx16 dwordx2 dwordx3 dwordx4 dwordx8 f16 f32 f64 fcmpswap \
    fi flt fmax fmin format from g16 gather4 gather4h get gs gws hi i16 i32 i64 i8 inc init int intersect l lds load \
    lod lz max min mip monitor msaa mskor num o or ordered p pck permute pk pop1 pop2 prefetch push4 push8 ray read \
    read2 read2st64 reg release resinfo rsub rtn sample sbyte scratch sema sgn short smax smin src2 sshort stack \
    store storexchg stride64 sub swap swizzle to tr tr16 tr4 tr6 tr8 u16 u32 u64 u8 ubyte uint umax umin ushort v \
    wrap write write2 write2st64 wrxchg wrxchg2 wrxchg2st64 x x2 xor xy xyz xyzw";

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// `None` for an instruction that the checker does not know.
pub fn classify(name: &str, dialect: Dialect) -> Option<Opcode> {
    thread_local! {
        static KNOWN: RefCell<[FxHashMap<Box<str>, Option<Opcode>>; 2]> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| {
        let known = &mut known[dialect as usize];
        known.get(name).copied().unwrap_or_else(|| {
            let lower = name.to_ascii_lowercase();
            let opcode = Name {
                text: &lower,
                words: lower.split('_').collect(),
                dialect,
            }
            .classify();
            known.insert(name.into(), opcode);
            opcode
        })
    })
}

impl Opcode {
    pub const fn of(kind: Kind) -> Opcode {
        Opcode {
            kind,
            traits: Traits::empty(),
            results: 0,
            half: None,
            wait: None,
        }
    }

    fn with(mut self, traits: Traits, applies: bool) -> Opcode {
        self.traits.set(traits, applies);
        self
    }

    fn writing(self, results: u8) -> Opcode {
        Opcode { results, ..self }
    }
}

struct Name<'a> {
    text: &'a str,
    words: Vec<&'a str>,
    dialect: Dialect,
}

impl Name<'_> {
    fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    fn has_any(&self, list: &str) -> bool {
        self.words.iter().any(|word| lists(list, word))
    }

    fn classify(&self) -> Option<Opcode> {
        let kind = match self.words[..] {
            ["v", stem, ..] => return self.valu(stem),
            ["s", "wait" | "waitcnt", ..] => return self.wait(),
            ["s", "load" | "store" | "atomic" | "scratch", ..]
            | ["s", "buffer", "load" | "store" | "atomic", ..] => {
                return self.memory(Unit::Scalar);
            }
            ["s", ..] => return self.scalar(),
            ["exp" | "export"] | ["exp", "done" | "row", ..] => Kind::Export,
            ["lds" | "ds", "param" | "direct", "load"] => {
                return Some(Opcode::of(Kind::ParameterLoad).writing(1));
            }
            ["buffer", "wbl2"] | ["global", "wb" | "wbinv"] => Kind::Cache(Cache::WriteBack),
            ["buffer" | "global", "inv"] => Kind::Cache(Cache::Invalidate),
            ["buffer", "wbinvl1" | "invl2", ..] | ["buffer", "gl0" | "gl1", "inv"] => {
                Kind::Cache(Cache::OldInvalidate)
            }
            ["ds", "nop"] => Kind::Hint,
            ["ds", ..] => return self.data_share(),
            ["buffer" | "tbuffer", ..] => return self.memory(Unit::Buffer),
            ["global" | "cluster" | "tensor", ..] => return self.memory(Unit::Global),
            ["scratch", ..] => return self.memory(Unit::Scratch),
            ["flat", ..] => return self.memory(Unit::Flat),
            ["image", ..] => return self.image(),
            _ if self.dialect == Dialect::Mir => self.pseudo()?,
            _ => return None,
        };
        Some(Opcode::of(kind))
    }

    fn pseudo(&self) -> Option<Kind> {
        Some(match self.words[..] {
            ["si", "return", "to", "epilog"] => Kind::Epilog,
            ["si", "return"] | ["si", "whole", "wave", "func", "return"] => Kind::Return,
            ["si", "call"] => Kind::Call,
            ["si", "tcreturn", ..] | ["si", "cs", "chain", ..] => Kind::TailCall,
            ["copy"] | ["av", "mov", ..] | ["fptrunc", ..] => Kind::Valu(Pipe::Main),
            ["si", "pc", "add", ..] => Kind::Salu,
            ["si", "early", "terminate", ..]
            | ["si", "illegal", "copy"]
            | ["adjcallstackup" | "adjcallstackdown"] => Kind::Hint,
            _ => return None,
        })
    }

    fn valu(&self, stem: &str) -> Option<Opcode> {
        let pipe = match stem {
            _ if !lists(VALU_STEMS, stem) => return None,
            "wmma" | "swmmac" => Pipe::Matrix,
            "exp" | "log" | "rcp" | "rsq" | "sqrt" | "sin" | "cos" | "tanh" | "s" => {
                Pipe::Transcendental
            }
            _ if self.has("f64") => Pipe::Double,
            _ => Pipe::Main,
        };
        let is_plain_sum = lists("u32 i32", self.words.get(2).unwrap_or(&""));
        let carries = match stem {
            "addc" | "subb" | "subbrev" => true,
            "add" | "sub" | "subrev" => is_plain_sum || self.has("co"),
            "mad" => self.has_any("u64 i64") && !self.has("nc"),
            _ => false,
        };
        let is_one_way = !self.has_any("swap swaprel");
        let opcode = Opcode::of(Kind::Valu(pipe))
            .with(
                Traits::CARRIES,
                carries || self.text.starts_with("v_div_scale"),
            )
            .with(Traits::COMPARES, stem.starts_with("cmp"))
            .with(Traits::WRITES_EXEC, lists("cmpx cmpsx", stem))
            .with(
                Traits::READS_VCC,
                self.text.starts_with("v_div_fmas") || stem == "dual" && self.has("cndmask"),
            )
            .with(
                Traits::INDEXED,
                stem.starts_with("movrel") || self.has_any("swaprel indirect"),
            )
            .with(
                Traits::INTERPOLATES,
                stem == "interp" && self.has_any("inreg p10"),
            );
        Some(opcode.writing(if is_one_way { 1 } else { 2 }))
    }

    fn wait(&self) -> Option<Opcode> {
        let hard = self.words.strip_suffix(&["soft"]).unwrap_or(&self.words);
        let form = match hard[1..] {
            ["wait", "idle"] => WaitForm::Everything,
            ["wait", "event" | "asynccnt" | "tensorcnt"] => return Some(Opcode::of(Kind::Hint)),
            ["wait", "alu"] => WaitForm::Encoded(WaitOpcode::Dependency),
            ["waitcnt", "lds", "direct"] => return Some(Opcode::of(Kind::DirectLoadWait)),
            ["waitcnt", "vmcnt"] => WaitForm::WithRegister(Counter::Load),
            ["waitcnt", "vscnt"] => WaitForm::WithRegister(Counter::Store),
            ["waitcnt", "lgkmcnt"] => WaitForm::WithRegister(Counter::Ds),
            ["waitcnt", "expcnt"] => WaitForm::WithRegister(Counter::Exp),
            _ => WaitForm::Encoded(WaitOpcode::from_mir_name(
                &hard.join("_").to_ascii_uppercase(),
            )?),
        };
        Some(Opcode {
            wait: Some(form),
            ..Opcode::of(Kind::Wait)
        })
    }

    fn scalar(&self) -> Option<Opcode> {
        let plain = |kind| Some(Opcode::of(kind));
        let salu = Opcode::of(Kind::Salu);
        match self.words[1..] {
            ["nop"] => plain(Kind::Nop),
            ["endpgm", ..] | ["rfe", ..] => plain(Kind::End),
            ["trap"] => plain(Kind::Trap),
            ["branch", ..] => plain(Kind::Jump),
            ["cbranch", "g" | "i" | "join", ..] => None,
            ["cbranch", condition, ..] => Some(
                Opcode::of(Kind::Branch)
                    .with(Traits::READS_SCC, condition.starts_with("scc"))
                    .with(
                        Traits::READS_VCC | Traits::READS_VCCZ,
                        condition.starts_with("vcc"),
                    ),
            ),
            ["subvector", "loop", ..] => Some(
                Opcode::of(Kind::Branch)
                    .writing(1)
                    .with(Traits::WRITES_EXEC, true),
            ),
            ["setpc", _, "return"] => plain(Kind::Return),
            ["setpc", _] | ["set" | "add", "pc", _] => plain(Kind::IndirectJump),
            ["swappc" | "call", _] | ["swap", "pc", _] => Some(Opcode::of(Kind::Call).writing(1)),
            ["sendmsg" | "sendmsghalt", ..] => {
                Some(Opcode::of(Kind::Message).writing(self.has("rtn").into()))
            }
            ["barrier"] => plain(Kind::Barrier),
            ["barrier", "signal" | "wait" | "leave" | "init" | "join", ..]
            | ["wakeup", "barrier", ..] => Some(
                Opcode::of(Kind::SplitBarrier)
                    .with(Traits::LATE_SCC, self.has_any("isfirst leave"))
                    .with(Traits::AWAITS_BARRIER, self.has("wait")),
            ),
            ["memtime" | "memrealtime"] | ["get", "barrier" | "waveid", ..] => {
                Some(Opcode::of(Kind::Memory(Unit::Scalar, Action::Query)).writing(1))
            }
            ["dcache", "wb", ..] => plain(Kind::Cache(Cache::ScalarWriteBack)),
            ["dcache" | "gl1" | "atc" | "prefetch", ..] | ["buffer", "prefetch", ..] => {
                plain(Kind::Cache(Cache::ScalarOther))
            }
            ["cmp" | "cmpk" | "bitcmp0" | "bitcmp1" | "alloc", ..] => {
                Some(salu.with(Traits::WRITES_SCC, true))
            }
            ["set", "gpr", ..] | ["indirect", ..] => Some(salu.with(Traits::INDEXED, true)),
            ["set", "vgpr", "msb"] | ["set", "inst", "prefetch", _] => plain(Kind::Hint),
            ["setreg" | "setvskip", ..] | ["sleep", "var"] => Some(salu),
            ["get", "pc" | "shader", ..] => Some(salu.writing(1)),
            [stem, ..] if lists(HINT_STEMS, stem) => plain(Kind::Hint),
            [stem, ..] if lists(SALU_STEMS, stem) || lists(SALU_STEMS_WRITING_SCC, stem) => {
                Some(self.salu(stem))
            }
            _ => None,
        }
    }

    fn salu(&self, stem: &str) -> Opcode {
        let leaves_scc = self.has_any("f16 f32") || self.has("u64") && lists("add sub", stem);
        Opcode::of(Kind::Salu)
            .writing(1)
            .with(
                Traits::WRITES_SCC,
                lists(SALU_STEMS_WRITING_SCC, stem) && !leaves_scc,
            )
            .with(
                Traits::READS_SCC,
                self.has_any("cselect cmov cmovk addc subb ci"),
            )
            .with(Traits::WRITES_EXEC, self.has_any("saveexec wrexec"))
            .with(Traits::INDEXED, stem.starts_with("movrel"))
    }

    fn has_known_words(&self) -> bool {
        self.dialect == Dialect::Mir || self.words[1..].iter().all(|word| lists(MEMORY_WORDS, word))
    }

    fn access(&self, unit: Unit, action: Action) -> Option<Opcode> {
        let is_narrow = self.has_any("byte short b8 b16") || self.has("d16") && self.has("x");
        let half = match action {
            _ if self.has("hi") => Some(Half::High),
            Action::Load if self.has("d16") && !self.has_any("xy xyz xyzw") => Some(Half::Low),
            Action::Store if is_narrow => Some(Half::Low),
            _ => None,
        };
        let results = u8::from(matches!(action, Action::Load | Action::Query));
        self.has_known_words().then_some(Opcode {
            half,
            results,
            ..Opcode::of(Kind::Memory(unit, action))
        })
    }

    fn memory(&self, unit: Unit) -> Option<Opcode> {
        let action = match () {
            _ if self.has_any("async prefetch tensor") => Action::Untracked,
            _ if self.has("atomic") => Action::Atomic,
            _ if self.has("store") => Action::Store,
            _ if self.has("load") && self.has("lds") => Action::DirectLoad,
            _ if self.has("load") => Action::Load,
            _ => return None,
        };
        self.access(unit, action)
    }

    fn image(&self) -> Option<Opcode> {
        let opcode = match self.words[1..] {
            ["sample" | "gather4" | "gather4h" | "msaa", ..] | ["get", "lod", ..] => {
                self.access(Unit::Sampler, Action::Load)
            }
            ["get", "resinfo", ..] => self.access(Unit::Image, Action::Query),
            ["bvh" | "bvh64" | "bvh8", ..] => self.access(Unit::Bvh, Action::Load),
            _ => self.memory(Unit::Image),
        };
        let is_plain_sample = self.has("sample") && !self.has_any("b c cd cl d o");
        Some(opcode?.with(Traits::POINT_SAMPLE, is_plain_sample))
    }

    fn data_share(&self) -> Option<Opcode> {
        let is_always_gds = self.has_any("gws ordered gs");
        let action = match *self.words.get(1)? {
            _ if self.has("async") => Action::Untracked,
            "read" | "read2" | "read2st64" | "load" => Action::Load,
            "write" | "write2" | "write2st64" | "store" => Action::Store,
            "permute" | "bpermute" | "swizzle" => Action::Query,
            _ => Action::Atomic,
        };
        let opcode = self.access(if is_always_gds { Unit::Gds } else { Unit::Lds }, action)?;
        let results = match () {
            _ if self.has("bvh") => 2,
            _ if self.has_any("rtn append consume ordered") => 1,
            _ => opcode.results,
        };
        Some(
            opcode
                .writing(results)
                .with(Traits::ALWAYS_GDS, is_always_gds),
        )
    }
}
