//! Tests of the parser and the printer of MIR.

use super::*;
use crate::gpu::{Generation, Half, RegFile, RegRange, Register};

fn with_body(body: &str) -> String {
    format!("---\nname:            f\nbody:             |\n{body}...\n")
}

fn only_instr(line: &str) -> Instr {
    let mut function = parse_function(&with_body(&format!("  bb.0:\n    {line}\n")))
        .unwrap_or_else(|error| panic!("{line}: {error}"));
    function.blocks.remove(0).instrs.remove(0)
}

#[test]
fn every_kind_of_operand_prints_as_it_was_read() {
    for line in [
        "renamable $vgpr0_vgpr1, dead early-clobber $sgpr4 = frame-setup nuw V_X killed $vgpr2_hi16, undef $noreg, implicit-def dead $scc",
        "undef %3.sub0:vreg_64 = COPY %named.sub1, %2(tied-def 0), debug-instr-number 4, debug-location !12",
        "%1:_(<2 x s16>) = G_SHUFFLE_VECTOR %0(<2 x s16>), %0, shufflemask(1, undef)",
        "%1:vcc(s1) = G_ICMP intpred(ult), %0(s32), i128 -170141183460469231731687303715884105728, i1 true",
        "%1:_(s32) = nnan G_FCONSTANT float -1.500000e+00",
        "G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.s.barrier), %subreg.sub0, %stack.0.a, %bb.0",
        "$sgpr4 = S_ADD_U32 target-flags(amdgpu-rel32-lo) @\"a, b\" + 4, &memcpy, csr_amdgpu, <mcsymbol x>",
        "INLINEASM &\"s_nop 0 ; \\22, {\", 1 /* sideeffect attdialect */, 1245194 /* regdef:VGPR_32 */, def $vgpr0, !3",
        "DBG_VALUE $vgpr0, $noreg, !9, !DIExpression(DW_OP_constu, 1, DW_OP_swap), debug-location !DILocation(line: 3, scope: !4)",
        "frame-setup CFI_INSTRUCTION offset $vgpr40, 256",
        "ATOMIC_FENCE 5, 2, mmra !1",
        "X :: (volatile \"amdgpu-noclobber\" load store syncscope(\"agent\") acq_rel monotonic (s32) on %ir.p - 4, align 1, basealign 8, !tbaa !2, addrspace 1)",
        "X :: (dereferenceable invariant load (<4 x s32>) from `ptr getelementptr (i8, ptr @g, i64 8)` + 16), (store unknown-size into %stack.1, addrspace 5)",
    ] {
        assert_eq!(only_instr(line).to_string(), line);
    }
}

#[test]
fn operands_are_understood_not_just_kept() {
    let instr = only_instr(
        "$vgpr2_hi16 = LOAD killed $sgpr4_sgpr5, -8 :: (load acquire (<2 x p3>) from @lds + 4, addrspace 3)",
    );
    let ranges: Vec<_> = instr.regs().filter_map(RegOperand::physical).collect();
    let range = |file, first, len, half| {
        Register::Range(RegRange {
            file,
            first,
            len,
            half,
        })
    };
    assert_eq!(
        ranges,
        [
            range(RegFile::Vgpr, 2, 1, Some(Half::High)),
            range(RegFile::Sgpr, 4, 2, None)
        ]
    );
    assert_eq!(
        (instr.defs().count(), instr.immediates().next()),
        (1, Some(-8))
    );
    let memory = &instr.memory[0];
    assert_eq!(
        (memory.ordering, memory.size_in_bits(), memory.address_space),
        (Some(Ordering::Acquire), Some(64), 3)
    );
    assert_eq!(
        memory.pointer,
        Some(Pointer {
            base: "@lds".into(),
            offset: 4
        })
    );
    assert_eq!(instr.readable(Generation::Gfx11), "load v2.h, s[4:5], -8");
}

#[test]
fn blocks_and_bundles_print_as_they_were_read() {
    let text = with_body(
        "  bb.0.entry (align 64):\n    successors: %bb.1(0x80000000)\n    liveins: $vgpr0, $sgpr0_sgpr1:0x000000000000000C\n  \n\
         \x20   BUNDLE implicit $exec {\n      S_NOP 0\n      S_NOP 1\n    }\n  \n  bb.1:\n    S_ENDPGM 0\n",
    );
    assert_eq!(
        parse_module(&text).map(|module| module.to_string()),
        Ok(text)
    );
}

#[test]
fn successors_are_inferred_where_they_are_left_out() {
    let body = "  bb.0:\n    S_CBRANCH_SCC1 %bb.7 ; taken\n  bb.3:\n    S_BRANCH %bb.0\n  bb.7:\n    S_ENDPGM 0\n  bb.8:\n";
    let function = parse_function(&with_body(body)).expect("well formed");
    assert_eq!(
        function.successor_indices(),
        [vec![2, 1], vec![0], vec![], vec![]]
    );
}

#[test]
fn a_fault_is_reported_with_its_line_and_column() {
    for (body, expected) in [
        (
            "  S_NOP 0\n",
            "4:3: expected a block label such as `bb.0:`, found `S_NOP`",
        ),
        (
            "  bb.0:\n    $vgpr0 V_MOV 1\n",
            "5:12: expected `=`, found `V_MOV`",
        ),
        (
            "  bb.0:\n    S_NOP 0,\n",
            "5:13: expected an operand, found the end of the line",
        ),
        ("  bb.0:\n    X $vgpr4000\n", "5:7: no GPU has `$vgpr4000`"),
        (
            "  bb.0:\n    X 99999999999999999999\n",
            "5:7: the number is out of range",
        ),
        ("  bb.0:\n    X &\"open\n", "5:8: the quote is never closed"),
        (
            "  bb.0:\n    X :: (s32)\n",
            "5:11: expected `load` or `store`, found `s32)`",
        ),
        (
            "  bb.0:\n    S_BRANCH %bb.4\n",
            "5:5: there is no block bb.4",
        ),
        (
            "  bb.0:\n    BUNDLE {\n  bb.1:\n",
            "5:5: this bundle is never closed",
        ),
        ("  bb.0:\n  bb.0:\n", "5:6: bb.0 is defined twice"),
    ] {
        assert_eq!(
            parse_module(&with_body(body))
                .map(drop)
                .map_err(|error| error.to_string()),
            Err(expected.to_owned())
        );
    }
}

#[test]
fn conventions_and_attributes_are_read_from_the_ir() {
    let ir = IrFacts::new(
        "define amdgpu_ps float @\"a b\"(ptr byref(i32) %p) optnone #1 {\n  ret float 0.0\n}\n\
         define void @plain() { ret void }\nattributes #1 = { \"target-cpu\"=\"gfx90a\" \"flag\" }\n",
    );
    let attributes = ir.attributes("a b");
    assert_eq!(
        (ir.convention("a b"), ir.convention("plain")),
        ("amdgpu_ps", "ccc")
    );
    assert_eq!(
        (
            attributes.value("target-cpu"),
            attributes.value("flag"),
            attributes.value("none")
        ),
        (Some("gfx90a"), Some(""), None)
    );
    assert!(attributes.has_keyword("optnone"));
}

#[test]
fn inline_assemblys_flag_words_have_their_numbers() {
    let line = "INLINEASM &\"x\", sideeffect maystore attdialect, regdef-ec:VGPR_32, def early-clobber $vgpr4, \
                reguse tiedto:$0, $vgpr4(tied-def 3), $vgpr5, imm, 3, clobber, implicit-def $vgpr7, !4, implicit $exec";
    let instr = only_instr(line);
    assert_eq!(instr.to_string(), line);
    assert_eq!(
        instr.immediates().collect::<Vec<_>>(),
        [17, 3 | 1 << 3, 1 | 2 << 3, 5 | 1 << 3, 3, 4 | 1 << 3]
    );
}

#[test]
fn a_named_wait_has_its_gpus_number() {
    for (generation, line, number) in [
        (Generation::Gfx9, "S_WAITCNT .Lgkmcnt_0", 49279),
        (Generation::Gfx9, "S_WAITCNT_soft .Vmcnt_17", 0x4f71),
        (Generation::Gfx6, "S_WAITCNT .AllOff", 3967),
        (
            Generation::Gfx11,
            "S_WAITCNT .Vmcnt_0_Expcnt_0_Lgkmcnt_1",
            16,
        ),
        (
            Generation::Gfx12,
            "S_WAIT_LOADCNT_DSCNT .Loadcnt_2_Dscnt_1",
            0x201,
        ),
        (
            Generation::Gfx12,
            "S_WAITCNT_DEPCTR .VaVdst_1_SaSdst_0",
            0x1f9e,
        ),
    ] {
        let text = with_body(&format!("  bb.0:\n    {line}\n"));
        let mut function = parse_function(&text).expect(line);
        function.number_waits(generation).expect(line);
        assert_eq!(
            function.blocks[0].instrs[0].immediates().next(),
            Some(number),
            "{line}"
        );
        function.name_waits(generation);
        assert_eq!(function.to_string(), text);
    }
}

#[test]
fn a_wait_that_is_not_understood_has_no_number() {
    for operand in [
        ".Newcnt_0",
        ".Vmcnt",
        ".Vmcnt_64",
        ".Dscnt_0",
        ".",
        "$vgpr0",
        "",
    ] {
        let text = with_body(&format!("  bb.0:\n    S_WAITCNT {operand}\n"));
        let mut function = parse_function(&text).expect(operand);
        let error = function.number_waits(Generation::Gfx9).expect_err(operand);
        assert_eq!(error.line, 5);
    }
}

#[test]
fn a_line_that_cannot_be_read_costs_only_its_function() {
    let text = with_body("  bb.0:\n    X ?\n    S_NOP 0\n") + &with_body("  bb.0:\n    S_NOP 0\n");
    let functions = parse_documents(&text).expect("two documents").functions;
    let [Err(first), Ok(second)] = &functions[..] else {
        panic!("{functions:?}");
    };
    assert_eq!((&*first.name, first.error.line), ("f", 5));
    assert_eq!(second.instrs().count(), 1);
}

#[test]
fn a_dump_reads_as_the_same_functions_mir() {
    let dump = "Frame Objects:\n  fi#0: size=4, align=4, at location [SP]\n\nbb.0.top:\n\
                \x20 successors: %bb.1(0x80000000); %bb.1(100.00%)\n\n\
                \x20 %1:vgpr_32 = V_FMAC_F32_e32 undef %7:vgpr_32, %1:vgpr_32(tied-def 0), debug-location !7; a.c:3:2\n\
                \x20 INLINEASM &\"a [b], $0:[c]\" [sideeffect] [attdialect], $0:[reguse:VGPR_32], %1:vgpr_32\n\n\
                bb.1:\n; predecessors: %bb.0\n\n  BUNDLE debug-location !7; a.c:3:2 @[ b.c:1 ] {\n    S_NOP 0\n  }\n";
    let mir = "  bb.0.top:\n    successors: %bb.1(0x80000000)\n\
               \x20   %1:vgpr_32 = V_FMAC_F32_e32 undef %7:vgpr_32, %1, debug-location !7\n\
               \x20   INLINEASM &\"a [b], $0:[c]\", sideeffect attdialect, reguse:VGPR_32, %1\n\
               \x20 bb.1:\n    successors:\n    BUNDLE debug-location !7 {\n      S_NOP 0\n    }\n";
    let function = parse_function(&with_body(mir)).expect("well formed");
    assert_eq!(parse_dump(dump), Ok(function.blocks));
}
