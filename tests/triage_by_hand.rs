//! `triage` of two versions of a kernel that was written by hand.

mod common;

use common::Scratch;
use serde_json::Value;

/// Each work-item stores the first number less the second, at its place in the grid.
const KERNEL: &str = r#".amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.set SHIFT, 6
.text
.globl k
.p2align 8
.type k,@function
k:
  s_load_dwordx4 s[4:7], s[0:1], 0
  s_lshl_b32 s8, s2, SHIFT
  v_add_u32 v3, s8, v0
  v_lshl_add_u32 v3, v1, 4, v3
  v_lshlrev_b32 v3, 2, v3
  s_waitcnt lgkmcnt(0)
  s_sub_u32 s6, s6, s7
  s_branch .Lon
  s_add_u32 s6, s6, 1
.Lon:
  s_add_u32 s6, s6, 2
  v_mov_b32 v2, s6 ; value
  global_store_dword v3, v2, s[4:5]
  s_endpgm
.section .rodata,"a"
first: .long 0, 1, 2
second: .long 3, 0
.p2align 6
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_vgpr_workitem_id 1
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 24
.end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 16
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 24
    .vgpr_count: 4
    .max_flat_workgroup_size: 64 ; one wave
    .args:
      - {.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.offset: 8, .size: 4, .value_kind: by_value}
      - {.offset: 12, .size: 4, .value_kind: by_value}
...
.end_amdgpu_metadata
"#;

type Edit<'a> = (&'a str, &'a str);

const NO_EDIT: Edit = ("k:", "k:");
const READS_FIRST: Edit = (
    "v_mov_b32 v2, s6 ; value",
    "s_getpc_b64 s[10:11]
     s_add_u32 s10, s10, first@rel32@lo+4
     s_addc_u32 s11, s11, first@rel32@hi+12
     s_load_dword s6, s[10:11], 0
     s_waitcnt lgkmcnt(0)
     v_mov_b32 v2, s6",
);

/// The one of the four counts that the kernel is in, as assembly and as an object. `both` is made on
/// both sides, and `new` then on the new one.
fn counts(both: Edit, new: Edit) -> [String; 2] {
    let scratch = Scratch::new();
    let old = KERNEL.replace(both.0, both.1);
    assert!(KERNEL.contains(both.0) && old.contains(new.0));
    scratch.write("new.s", old.replace(new.0, new.1));
    scratch.write("old.s", old);
    scratch.shell(
        "for side in old new; do
           llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj $side.s -o $side.o
         done",
    );
    ["s", "o"].map(|extension| {
        let [old, new] = ["old", "new"].map(|side| format!("--{side}={side}.{extension}"));
        let report: Value = scratch.run(&["triage", &old, &new, "--format=json"]).json();
        assert_eq!(report["summary"]["functions"], 1, "{report:#}");
        let mut counts = report["changed"].as_object().unwrap().iter();
        let own = counts.find(|(_, count)| **count == 1);
        own.map_or("unchanged", |(name, _)| name).to_owned()
    })
}

#[test]
fn other_behaviour_is_a_regression() {
    for edit in [
        ("SHIFT, 6", "SHIFT, 5"),
        ("s6, s6, s7", "s6, s7, s6"),
        ("s8, s2, SHIFT", "s8, 0, SHIFT"),
        ("v3, v1, 4, v3", "v3, 0, 4, v3"),
        (".Lon:\n  s_add_u32 s6, s6, 2", "s_add_u32 s6, s6, 2\n.Lon:"),
        (".offset: 12", ".offset: 16"),
        ("segment_ptr 1", "segment_ptr !SHIFT"),
    ] {
        assert_eq!(counts(NO_EDIT, edit), ["regressed"; 2], "{edit:?}");
    }
}

#[test]
fn a_symbol_is_followed_however_it_is_set() {
    for assignment in [".SET ON, 1", "here: .set ON, 1", "ON = 1 && 2"] {
        let field = "\n.amdhsa_kernel k\n  .amdhsa_user_sgpr_kernarg_segment_ptr ";
        let both = (&*format!("{field}1"), &*format!("\n{assignment}{field}ON"));
        let off = assignment.replacen('1', "0", 1);
        let counts = counts(both, (assignment, &off));
        assert_eq!(counts, ["regressed"; 2], "{assignment}");
    }
}

#[test]
fn a_field_that_rests_on_the_layout_is_not_taken_for_unchanged() {
    let field = ".amdhsa_group_segment_fixed_size second - first\n.end_amdhsa_kernel";
    let [as_text, _] = counts((".end_amdhsa_kernel", field), ("0, 1, 2", "0, 1"));
    assert_eq!(as_text, "unjudged");
}

#[test]
fn a_shifted_table_or_another_one_is_a_change() {
    for edit in [
        ("0, 1, 2\nsecond: .long 3, 0", "1, 2, 3\nsecond: .long 0, 0"),
        ("first@", "second@"),
        (
            "first: .long 0, 1, 2\nsecond:",
            "second: .long 0, 1, 2\nfirst:",
        ),
    ] {
        assert_eq!(counts(READS_FIRST, edit), ["unjudged"; 2], "{edit:?}");
    }
}

#[test]
fn a_kernel_may_use_the_registers_that_the_hardware_gives_it() {
    let fewer = ("next_free_vgpr 4", "next_free_vgpr 3");
    assert_eq!(counts(NO_EDIT, fewer), ["judged", "unchanged"]);
    let too_few = ("next_free_sgpr 24", "next_free_sgpr 8");
    assert_eq!(counts(("s8", "s20"), too_few), ["regressed"; 2]);
}

#[test]
fn a_size_that_no_group_can_have_is_not_launched() {
    let size = "64\n    .reqd_workgroup_size: [1024, 1024, 1024]";
    let counts = counts(("64 ; one wave", size), ("SHIFT, 6", "SHIFT, 5"));
    assert_eq!(counts, ["regressed"; 2]);
}

#[test]
fn a_numbered_label_that_moves_is_a_change() {
    let both = (
        ".Lon\n  s_add_u32 s6, s6, 1\n.Lon:",
        "1f\ns_add_u32 s6, s6, 1\n1:",
    );
    let moved = ("s_add_u32 s6, s6, 1\n1:", "1:\ns_add_u32 s6, s6, 1");
    assert_eq!(counts(both, moved), ["unjudged", "regressed"]);
}

#[test]
fn a_symbol_that_is_set_after_its_use_counts() {
    let both = ("v2, s6 ; value", "v2, LATE\n.set LATE, 5");
    assert_eq!(counts(both, ("LATE, 5", "LATE, 6")), ["unjudged"; 2]);
}

#[test]
fn a_kernel_that_the_host_may_no_longer_launch_is_unjudged() {
    for edit in [
        (".globl k", ""),
        (".p2align 8", ""),
        (".name: k", ".name: j"),
    ] {
        assert_eq!(counts(NO_EDIT, edit), ["unjudged"; 2], "{edit:?}");
    }
}
