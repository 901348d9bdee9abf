//! The `spacing` check through each command. Its rules are tested in `llvm-tests/checker`.

mod common;

use std::process::Command;

use common::{Run, Scratch, llvm_tool, wavediff};

const ONE_PATH: &str = "llvm-tests/spacing/one-path.ll";
const ACROSS_CALL: &str = "llvm-tests/spacing/across-call.ll";
const STRAIGHT: &str = "
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
define float @straight(<4 x half> %a, <4 x float> %c) {
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> %c, i32 0, i32 0, i32 0)
  %x = extractelement <4 x float> %d, i32 0
  %y = fadd float %x, 1.0
  ret float %y
}
";

fn verify(arguments: &[&str]) -> Run {
    wavediff(&[&["verify", "--format=json", "--checks=spacing"], arguments].concat())
}

fn severities(run: &Run) -> Vec<String> {
    let findings = run.findings().into_iter();
    findings
        .map(|finding| finding["severity"].as_str().unwrap_or_default().to_owned())
        .collect()
}

fn assemble(source: &str, cpu: &str, features: &str) -> String {
    let object = format!("{source}.o");
    let target = [
        "-triple=amdgcn-amd-amdhsa",
        &format!("-mcpu={cpu}"),
        &format!("-mattr={features}"),
    ];
    let run = Run::of(Command::new(llvm_tool("llvm-mc")).args(target).args([
        "-filetype=obj",
        source,
        "-o",
        &object,
    ]));
    assert_eq!(run.status, 0, "{}", run.stderr);
    object
}

#[test]
fn replay_matters_unless_xnack_is_said_to_be_off() {
    let scratch = Scratch::new();
    for (mode, feature, status) in [
        ("", "", 1),
        (":xnack+", "+xnack", 1),
        (":xnack-", "-xnack", 0),
    ] {
        let code = format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900{mode}\"\n.globl k\nk:\n\
             s_load_dword s0, s[4:5], 0\ns_load_dword s4, s[6:7], 0\ns_endpgm\n"
        );
        let source = scratch.write("k.s", code);
        assert_eq!(verify(&[&source]).status, status, "{mode}");
        assert_eq!(
            verify(&[&assemble(&source, "gfx900", feature)]).status,
            status,
            "{mode}"
        );
    }
}

#[test]
fn a_call_is_followed_in_each_form_of_the_code_and_for_one_function() {
    let scratch = Scratch::new();
    let source = scratch.write("k.s", wavediff(&["compile", ACROSS_CALL]).stdout);
    for input in [ACROSS_CALL, &source, &assemble(&source, "gfx942", "")] {
        assert_eq!(severities(&verify(&[input])), ["warning"], "{input}");
        assert_eq!(
            severities(&verify(&[input, "--function=mfma_call"])),
            ["warning"],
            "{input}"
        );
    }
}

#[test]
fn fix_puts_in_what_llvm_left_out() {
    let scratch = Scratch::new();
    for input in [
        ONE_PATH,
        ACROSS_CALL,
        "llvm-tests/spacing/inline-assembly.ll",
    ] {
        let plain = scratch.write("plain.s", wavediff(&["compile", input]).stdout);
        let fixed = scratch.write("fixed.s", wavediff(&["compile", input, "--fix"]).stdout);
        assert_eq!(verify(&[&plain, "--fail-on=warning"]).status, 1, "{input}");
        assert_eq!(
            verify(&[&assemble(&fixed, "gfx942", ""), "--fail-on=warning"]).status,
            0,
            "{input}"
        );
    }
}

#[test]
fn explain_says_what_each_nop_is_for() {
    let scratch = Scratch::new();
    let code = "k:\nv_exp_f32 v0, v1\ns_nop 0\nv_add_f32 v2, v0, v0\ns_nop 3\ns_endpgm\n";
    let listing = wavediff(&["explain", &scratch.write("k.s", code), "--mcpu=gfx942"]).stdout;
    let remarks: Vec<_> = listing
        .lines()
        .filter_map(|line| Some(line.split_once("  ; ")?.1))
        .collect();
    let needed = "spacing: another kind of VALU reads a transcendental's result: \
                  `v_exp_f32` (line 2) before `v_add_f32` (line 4)";
    assert_eq!(
        remarks,
        [needed, "none: no source on spacing asks for this alone"]
    );
}

#[test]
fn a_lost_nop_fails_triage_and_is_no_known_bug() {
    let scratch = Scratch::new();
    let input = scratch.write("k.ll", STRAIGHT);
    let patched = scratch.tampering_llc("-o=-", "/s_nop/d");
    let checked = verify(&[&input, "--llc", &patched, "--allow=known"]);
    assert_eq!(
        (checked.status, severities(&checked)[0].as_str()),
        (1, "error")
    );
    let llc = llvm_tool("llc");
    let arguments = [
        "triage",
        "--old",
        llc.to_str().expect("UTF-8"),
        "--new",
        &patched,
        &input,
    ];
    let triage = wavediff(&[&arguments[..], &["--allow=known", "--format=json"]].concat());
    assert_eq!(triage.status, 1, "{}", triage.stdout);
    assert_eq!(triage.json()["checks"]["spacing"]["failed"], 1);
}

#[test]
fn a_shader_part_settles_its_sgprs_before_the_next_begins() {
    let scratch = Scratch::new();
    let input = scratch.write(
        "part.ll",
        "define amdgpu_ps i32 @part(float inreg %x) {\n%y = call float @llvm.amdgcn.rcp.f32(float %x)\n\
         %z = bitcast float %y to i32\nret i32 %z\n}\n",
    );
    let patched = scratch.tampering_llc("-o=-", "/s_wait_alu/d");
    assert_eq!(severities(&verify(&[&input, "--mcpu=gfx1200"])), [""; 0]);
    let run = verify(&[&input, "--mcpu=gfx1200", "--llc", &patched]);
    assert_eq!(severities(&run), ["warning"]);
    assert!(
        run.stdout.contains("the next shader part comes too soon"),
        "{}",
        run.stdout
    );
}

#[test]
fn the_m0_of_a_direct_load_is_disputed_only_for_a_buffer() {
    let scratch = Scratch::new();
    for (load, severity) in [
        ("global_load_lds_dword v0, s[0:1]", "error"),
        ("buffer_load_dword v0, s[0:3], 0 offen lds", "warning"),
    ] {
        let code = format!("f:\n s_mov_b32 m0, 0\n {load}\n s_endpgm\n");
        let run = verify(&[&scratch.write("load.s", code), "--mcpu=gfx942"]);
        assert_eq!(severities(&run), [severity], "{}", run.stdout);
    }
}
