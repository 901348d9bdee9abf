//! Names an instruction's kind in words that hold for every GPU and compiler version, so that one
//! cause makes one group.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    ScalarLoad,
    VectorLoad,
    FlatLoad,
    LoadToLds,
    Store,
    Atomic,
    Lds,
    Export,
    Invalidate,
    WriteBack,
    Barrier,
    Dealloc,
    Message,
    Call,
    Return,
    End,
    Branch,
    InlineAssembly,
    Caller,
    Other,
}

use Kind::*;

use crate::checks::waits::findings::CALLERS_ACCESSES;

const MEMORY_FAMILIES: [&str; 8] = [
    "global_", "buffer_", "tbuffer_", "scratch_", "flat_", "image_", "cluster_", "tensor_",
];

/// The first prefix that fits counts.
const PREFIXES: &[(Kind, &[&str])] = &[
    (WriteBack, &["buffer_wbl2", "global_wb", "s_dcache_wb"]),
    (
        Invalidate,
        &[
            "buffer_inv",
            "buffer_wbinv",
            "buffer_gl",
            "global_inv",
            "s_dcache_inv",
            "s_gl1_inv",
        ],
    ),
    (
        ScalarLoad,
        &[
            "s_load",
            "s_buffer_load",
            "s_scratch_load",
            "s_memtime",
            "s_memrealtime",
        ],
    ),
    (Store, &["s_store", "s_buffer_store", "s_scratch_store"]),
    (Atomic, &["s_atomic", "s_buffer_atomic"]),
    (Lds, &["ds_", "lds_"]),
    (Export, &["exp"]),
    (Barrier, &["s_barrier"]),
    (Message, &["s_sendmsg"]),
    (
        Call,
        &["s_swappc", "s_swap_pc", "s_call", "si_call", "si_tcreturn"],
    ),
    (Return, &["s_setpc", "s_set_pc", "si_return", "; return"]),
    (End, &["s_endpgm"]),
    (Branch, &["s_branch", "s_cbranch"]),
    (InlineAssembly, &[";;#asm", "inlineasm"]),
];

pub fn mnemonic(text: &str) -> &str {
    text.split_ascii_whitespace().next().unwrap_or("")
}

impl Kind {
    pub fn of(text: &str) -> Kind {
        if text == CALLERS_ACCESSES {
            return Caller;
        }
        let text = text.to_ascii_lowercase();
        let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
        let name = mnemonic(&text);
        match PREFIXES.iter().find(|(_, prefixes)| has_prefix(prefixes)) {
            Some((Message, _)) if text.contains("dealloc_vgprs") => Dealloc,
            Some((kind, _)) => *kind,
            None if !has_prefix(&MEMORY_FAMILIES) => Other,
            None if name.contains("atomic") => Atomic,
            None if name.contains("store") => Store,
            None if name.contains("_lds") || text.split(' ').any(|word| word == "lds") => LoadToLds,
            None if name.starts_with("flat_") => FlatLoad,
            None => VectorLoad,
        }
    }

    pub fn phrase(self) -> &'static str {
        match self {
            ScalarLoad => "a scalar load",
            VectorLoad => "a vector load",
            FlatLoad => "a flat load",
            LoadToLds => "a load to LDS",
            Store => "a store",
            Atomic => "an atomic",
            Lds => "an LDS access",
            Export => "an export",
            Invalidate => "a cache invalidate",
            WriteBack => "a cache write-back",
            Barrier => "a barrier",
            Dealloc => "the dealloc message",
            Message => "a message",
            Call => "a call",
            Return => "the return",
            End => "the program's end",
            Branch => "a branch",
            InlineAssembly => "inline assembly",
            Caller => CALLERS_ACCESSES,
            Other => "an ALU instruction",
        }
    }

    pub fn is_access(self) -> bool {
        matches!(
            self,
            ScalarLoad | VectorLoad | FlatLoad | LoadToLds | Store | Atomic | Lds
        )
    }

    pub fn is_cache_control(self) -> bool {
        matches!(self, Invalidate | WriteBack)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_all_generations_share_a_kind() {
        for (kind, texts) in [
            (
                VectorLoad,
                [
                    "global_load_dword v0, v[0:1], off",
                    "image_sample v0, v0, s[0:7], s[8:11]",
                ],
            ),
            (
                LoadToLds,
                [
                    "global_load_lds_dword v[0:1], off",
                    "buffer_load_dword v0, s[0:3], 0 offen lds",
                ],
            ),
            (Lds, ["ds_read_b32 v0, v0", "DS_LOAD_B32 v0, v0"]),
            (
                Invalidate,
                ["buffer_wbinvl1_vol", "global_inv scope:SCOPE_SYS"],
            ),
            (Return, ["s_setpc_b64 s[30:31]", "s_set_pc_i64 s[30:31]"]),
            (
                Message,
                [
                    "s_sendmsg sendmsg(MSG_INTERRUPT)",
                    "s_sendmsg_rtn_b32 s0, 0",
                ],
            ),
        ] {
            assert_eq!(texts.map(Kind::of), [kind; 2]);
        }
        assert_eq!(Kind::of("s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"), Dealloc);
    }
}
