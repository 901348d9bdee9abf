//! The driver and `compile` give what `llc` gives.

mod common;

use std::fs::File;
use std::process::Command;

use common::{Run, llvm_tool, wavediff};

fn assert_same_as_llc(file: &str, flags: &[&str], own_flags: &[&str]) {
    let llc = Run::of(
        Command::new(llvm_tool("llc"))
            .args(flags)
            .stdin(File::open(file).expect("the input")),
    );
    let as_arguments: Vec<_> = flags
        .iter()
        .map(|flag| format!("--llc-arg={flag}"))
        .collect();
    let arguments: Vec<_> = ["compile", file]
        .into_iter()
        .chain(own_flags.iter().copied())
        .chain(as_arguments.iter().map(String::as_str))
        .collect();
    let ours = wavediff(&arguments);
    assert_eq!(
        (llc.status, ours.status),
        (0, 0),
        "{file} {flags:?}: {}{}",
        llc.stderr,
        ours.stderr
    );
    let difference = llc
        .stdout
        .lines()
        .zip(ours.stdout.lines())
        .find(|(llc, ours)| llc != ours);
    assert!(
        llc.stdout == ours.stdout,
        "{file} {flags:?}: {difference:?}"
    );
}

#[test]
fn the_driver_honours_llcs_flags() {
    // This input has no reduction, so LLVM's own passes do all the work.
    for flags in [
        &["-O0"][..],
        &["-O3", "-global-isel"],
        &["-mattr=+wavefrontsize64,+cumode"],
        &[
            "-enable-misched=0",
            "-amdgpu-enable-delay-alu=0",
            "-denormal-fp-math-f32=preserve-sign",
            "-fp-contract=fast",
        ],
    ] {
        let flags = [&["-mtriple=amdgcn-amd-amdpal", "-mcpu=gfx1100"], flags].concat();
        assert_same_as_llc(
            "llvm-tests/kernels/foliage-pixel-shader.ll",
            &flags,
            &["--pass=wave-reduce"],
        );
    }
}

#[test]
fn a_files_own_triple_is_printed_as_it_stands() {
    for triple in [&[][..], &["-mtriple=amdgcn--"]] {
        assert_same_as_llc(
            "llvm-tests/waitcnt/short-triple.ll",
            &[&["-mcpu=gfx900"], triple].concat(),
            &[],
        );
    }
}

#[test]
fn naming_the_selector_counts_even_when_it_is_the_default() {
    for selector in [&[][..], &["-global-isel=0"], &["-global-isel"]] {
        let flags = [&["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"], selector].concat();
        assert_same_as_llc("llvm-tests/waitcnt/wide-phi.ll", &flags, &[]);
    }
}

#[test]
fn our_passes_give_llcs_assembly_and_satisfy_its_verifier() {
    for (file, target) in [
        (
            "llvm-tests/kernels/triton-softmax.ll",
            &["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-O3"][..],
        ),
        ("llvm-tests/kernels/hip-calls.ll", &["-mcpu=gfx900"]),
        (
            "llvm-tests/kernels/hip-ragged-gather.ll",
            &["-mcpu=gfx1200", "-amdgpu-expert-scheduling-mode"],
        ),
        (
            "llvm-tests/kernels/opencl-scan.ll",
            &["-mcpu=gfx1030", "-mattr=+precise-memory"],
        ),
        (
            "llvm-tests/kernels/skinning-vertex-shader.ll",
            &["-mtriple=amdgcn-mesa-mesa3d", "-mcpu=gfx600"],
        ),
    ] {
        // GlobalISel cannot lower all of these alone.
        for selector in [&[][..], &["-global-isel", "-global-isel-abort=0"]] {
            assert_same_as_llc(
                file,
                &[target, selector, &["-verify-machineinstrs"]].concat(),
                &[],
            );
        }
    }
}

#[test]
fn fix_changes_nothing_where_no_quirk_applies() {
    assert_same_as_llc(
        "llvm-tests/kernels/foliage-pixel-shader.ll",
        &["-mtriple=amdgcn-amd-amdpal", "-mcpu=gfx1100"],
        &["--fix"],
    );
    assert_same_as_llc(
        "llvm-tests/waitcnt/direct-loads.ll",
        &["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942"],
        &["--fix"],
    );
}

#[test]
fn opt_prints_mir_with_the_waits() {
    let run = wavediff(&["opt", "llvm-tests/waitcnt/overflow.mir", "--pass=waitcnt"]);
    assert!(
        run.status == 0
            && run
                .stdout
                .contains("    S_WAITCNT 52863\n    $vgpr0 = V_MOV_B32_e32"),
        "{}{}",
        run.stdout,
        run.stderr
    );
}

#[test]
fn a_pass_that_cannot_stand_in_is_refused() {
    let run = wavediff(&[
        "compile",
        "llvm-tests/kernels/hip-calls.ll",
        "--pass=buffer",
    ]);
    assert!(
        run.status == 2 && run.stderr.contains("cannot stand in"),
        "{}",
        run.stderr
    );
}
