//! Buffer lowering: each way of tampering with LLVM's instruction is reported, under both selectors.

mod common;

use std::process::Command;

use common::{Run, Scratch, llvm_tool, wavediff};
use serde_json::Value;

const SELECTORS: [&str; 2] = ["--global-isel=false", "--global-isel=true"];
const SELECTED: &str = "-stop-before=finalize-isel";

/// `%v` arrives in `$vgpr0`, `%w` in `$vgpr1` and `%s` in `$sgpr4`.
fn shader(body: &str) -> String {
    format!(
        "define amdgpu_ps float @shader(ptr addrspace(8) inreg %r, i32 inreg %s, i32 %v, i32 %w) {{\n{body}\n}}"
    )
}

fn store_at(offset: u32) -> String {
    shader(&format!(
        "%offset = add i32 %v, {offset}
         call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %w, ptr addrspace(8) %r, i32 %offset, i32 %s, i32 0)
         ret float 0.0"
    ))
}

fn check(scratch: &Scratch, ir: &str, llc: &str, flags: &[&str]) -> Run {
    let input = scratch.write("input.ll", ir);
    wavediff(
        &[
            &[
                "check",
                &input,
                "--mcpu=gfx900",
                "--llc",
                llc,
                "--format=json",
            ],
            flags,
        ]
        .concat(),
    )
}

fn findings_of(run: &Run, pass: &str) -> Vec<Value> {
    run.findings()
        .into_iter()
        .filter(|finding| finding["pass"] == pass)
        .collect()
}

fn tampered(ir: &str, edit: &str, selector: &str) -> Run {
    let scratch = Scratch::new();
    check(
        &scratch,
        ir,
        &scratch.tampering_llc(SELECTED, edit),
        &["--pass=buffer", selector],
    )
}

#[track_caller]
fn assert_reported(ir: &str, edit: &str, rule: &str, words: &str) {
    for selector in SELECTORS {
        let run = tampered(ir, edit, selector);
        let is_expected = |finding: &Value| {
            let has_words = finding["message"]
                .as_str()
                .is_some_and(|message| message.contains(words));
            finding["rule"] == rule && finding["severity"] == "error" && has_words
        };
        assert!(
            findings_of(&run, "buffer").iter().any(is_expected),
            "{selector}: {}",
            run.stdout
        );
        assert_eq!(
            (
                run.status,
                run.json()["passes"]["buffer"]["differs"].as_u64()
            ),
            (1, Some(1))
        );
    }
}

#[track_caller]
fn assert_verdict(ir: &str, edit: &str, verdict: &str) {
    for selector in SELECTORS {
        let run = tampered(ir, edit, selector);
        assert_eq!(
            run.json()["passes"]["buffer"][verdict],
            1,
            "{selector}: {}",
            run.stdout
        );
    }
}

#[test]
fn an_untouched_answer_matches() {
    assert_verdict(&store_at(4100), "", "match");
}

#[test]
fn a_changed_offset_is_reported() {
    let ir = store_at(4100);
    assert_reported(
        &ir,
        "s/, 4, 0, 0, implicit/, 8, 0, 0, implicit/",
        "buffer-address",
        "is 8 where it should be 4",
    );
    assert_reported(
        &ir,
        "s/_B32 4096/_B32 8192/",
        "buffer-address",
        "comes to 8196 where the call gives 4100",
    );
    assert_reported(
        &ir,
        r"s/= COPY \$vgpr0/= COPY $vgpr1/",
        "buffer-address",
        "bounds-checked offset",
    );
}

#[test]
fn another_split_is_equivalent_only_within_the_field() {
    let ir = store_at(4100);
    assert_verdict(
        &ir,
        "s/_B32 4096/_B32 4000/; s/, 4, 0, 0, implicit/, 100, 0, 0, implicit/",
        "equivalent",
    );
    let too_far = "s/_B32 4096/_B32 0/; s/, 4, 0, 0, implicit/, 4100, 0, 0, implicit/";
    assert_reported(&ir, too_far, "buffer-address", "outside 0 to 4095");
}

#[test]
fn moving_the_offset_out_of_the_bounds_check_is_reported() {
    let ir = store_at(16).replace("i32 %s, i32 0)", "i32 0, i32 0)");
    let edit = "s/, (killed )?%[0-9]+, 16, 0, 0, implicit/, 16, 0, 0, 0, implicit/";
    assert_reported(&ir, edit, "buffer-address", "immediate offset is 0");
}

#[test]
fn a_changed_addressing_mode_is_reported() {
    let ir = store_at(16);
    assert_reported(
        &ir,
        "s/_OFFEN/_IDXEN/",
        "buffer-address",
        "an index for a raw call",
    );
    assert_reported(
        &ir,
        "s/_OFFEN/_OFFSET/",
        "buffer-address",
        "do not fit its addressing mode",
    );
    let drop_register = r"s/_OFFEN_exact (%[0-9]+), %[0-9]+,/_OFFSET_exact \1,/";
    assert_reported(
        &ir,
        drop_register,
        "buffer-address",
        "bounds-checked offset",
    );
}

#[test]
fn a_changed_cache_or_swizzle_bit_is_reported() {
    let ir = store_at(16);
    assert_reported(
        &ir,
        "s/, 16, 0, 0, implicit/, 16, 2, 0, implicit/",
        "buffer-policy",
        "policy is 0x2",
    );
    assert_reported(
        &ir,
        "s/, 16, 0, 0, implicit/, 16, 0, 1, implicit/",
        "buffer-policy",
        "swizzle flag is 1",
    );
}

#[test]
fn a_changed_width_or_a_missing_store_is_reported() {
    let ir = store_at(16);
    assert_reported(
        &ir,
        "s/STORE_DWORD/STORE_SHORT/",
        "buffer-operation",
        "needs buffer_store_dword_offen",
    );
    assert_reported(
        &ir,
        "/BUFFER_STORE/d",
        "buffer-operation",
        "no instruction for the call",
    );
    assert_reported(
        &ir,
        "/BUFFER_STORE/p",
        "buffer-operation",
        "no call asks for it",
    );
}

#[test]
fn a_changed_memory_operand_is_reported() {
    let ir = store_at(16);
    assert_reported(
        &ir,
        r"s/\(dereferenceable store/(volatile dereferenceable store/",
        "buffer-memory-operand",
        "(volatile",
    );
    assert_reported(
        &ir,
        r"s/store \(s32\)/store (s16)/",
        "buffer-memory-operand",
        "(s16)",
    );
}

#[test]
fn a_compare_and_swap_must_pack_its_data_and_extract_its_result() {
    let ir = shader(
        "%old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i32(i32 %v, i32 %w, ptr addrspace(8) %r, i32 0, i32 0, i32 0)
         %result = bitcast i32 %old to float
         ret float %result",
    );
    let swap = r"/vreg_64 = REG_SEQUENCE/s/sub0(.*)sub1/sub1\1sub0/";
    assert_reported(&ir, swap, "buffer-value", "dword 0 of the data");
    assert_reported(
        &ir,
        r"/vgpr_32 = COPY/s/\.sub0/.sub1/",
        "buffer-value",
        "the function returns",
    );
}

#[test]
fn a_wrong_extension_is_never_passed() {
    let load =
        "%byte = call i8 @llvm.amdgcn.raw.ptr.buffer.load.i8(ptr addrspace(8) %r, i32 %v, i32 0, i32 0)
                %wide = zext i8 %byte to i32";
    let returned = shader(&format!(
        "{load}\n%result = bitcast i32 %wide to float\nret float %result"
    ));
    assert_reported(
        &returned,
        "s/UBYTE/SBYTE/",
        "buffer-value",
        "the function returns",
    );
    let stored = shader(&format!(
        "{load}\nstore i32 %wide, ptr addrspace(3) null\nret float 0.0"
    ));
    assert_verdict(&stored, "s/UBYTE/SBYTE/", "unchecked");
}

#[test]
fn a_kernels_offsets_are_followed_from_its_arguments_and_work_item() {
    let ir = "define amdgpu_kernel void @kernel(ptr addrspace(8) %r, i32 %base) {
                %id = call i32 @llvm.amdgcn.workitem.id.x()
                %scaled = shl i32 %id, 5
                %offset = xor i32 %scaled, %base
                call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %id, ptr addrspace(8) %r, i32 %offset, i32 0, i32 0)
                ret void
              }";
    assert_verdict(ir, "", "match");
    assert_reported(
        ir,
        "s/S_MOV_B32 5$/S_MOV_B32 4/",
        "buffer-address",
        "bounds-checked offset",
    );
}

#[test]
fn an_offset_that_cannot_be_evaluated_is_unchecked() {
    assert_verdict(
        &store_at(4100),
        "s/V_ADD_U32_e64/V_SAD_U8_e64/",
        "unchecked",
    );
}

/// The regression that the two passes are there for, played by a compiler whose selection drops the
/// operand and whose later passes are the real ones.
#[test]
fn a_lost_memory_operand_is_reported_with_the_waits_that_it_causes() {
    let scratch = Scratch::new();
    let llc = scratch.staged_llc(
        r#"strip() { sed -E '/BUFFER_STORE/s/ :: .*//'; }
           resume() {
             "$LLC" -mtriple=amdgcn-- -mcpu=gfx900 -stop-before=si-memory-legalizer -o=- | strip |
               "$LLC" -mtriple=amdgcn-- -mcpu=gfx900 -x=mir -run-pass="$1" -o=-
           }
           case "$*" in
             *-stop-after=si-memory-legalizer*) resume si-memory-legalizer;;
             *-stop-after=si-insert-waitcnts*) resume si-memory-legalizer,si-insert-waitcnts;;
             *=finalize-isel* | *-stop-before=si-memory-legalizer*) "$LLC" "$@" | strip;;
             *) exec "$LLC" "$@";;
           esac"#,
    );
    let run = check(
        &scratch,
        &store_at(16),
        &llc,
        &["--pass=buffer,memory-model"],
    );
    let ([lost], [waits]) = (
        &findings_of(&run, "buffer")[..],
        &findings_of(&run, "memory-model")[..],
    ) else {
        panic!("{}", run.stdout);
    };
    assert_eq!(
        [&lost["rule"], &lost["severity"]],
        ["lost-memory-operand", "error"]
    );
    assert_eq!(
        [&waits["rule"], &waits["severity"]],
        ["worst-case-waits", "error"]
    );
    let message = waits["message"].as_str().expect("a message");
    assert!(
        message.ends_with("puts `s_waitcnt vmcnt(0) lgkmcnt(0)` before it"),
        "{message}"
    );
    // LLVM's own legalizer added that very wait.
    assert_eq!(run.json()["passes"]["memory-model"]["match"], 1);
}

fn llc(arguments: &[&str]) -> String {
    let run = Run::of(
        Command::new(llvm_tool("llc"))
            .args(["-mtriple=amdgcn-amd-amdpal", "-o=-"])
            .args(arguments),
    );
    assert_eq!(run.status, 0, "{arguments:?}: {}", run.stderr);
    run.stdout
}

#[test]
fn opt_makes_mir_that_llvm_verifies() {
    let scratch = Scratch::new();
    assert_eq!(
        wavediff(&["gen", "buffer", "-o", &scratch.path("")]).status,
        0
    );
    let cases = [
        ("widths", "gfx1200"),
        ("atomics", "gfx900"),
        ("formats-d16-xyz", "gfx803"),
        ("status", "gfx1100"),
        ("lds", "gfx942"),
    ];
    for (name, cpu) in cases {
        let input = scratch.path(&format!("buffer-{name}.ll"));
        let generic = scratch.write(
            "generic.mir",
            llc(&[
                "-mcpu",
                cpu,
                "-global-isel",
                "-stop-before=legalizer",
                &input,
            ]),
        );
        let run = wavediff(&["opt", &generic, "--mcpu", cpu, "--pass=buffer"]);
        assert_eq!(run.status, 0, "{name}: {}", run.stderr);
        let verified = llc(&[
            "-mcpu",
            cpu,
            "-run-pass=none",
            "-verify-machineinstrs",
            &scratch.write("ours.mir", run.stdout),
        ]);
        assert!(
            verified.contains("BUFFER_") && !verified.contains("intrinsic(@llvm.amdgcn.raw"),
            "{name}"
        );
    }
}

#[test]
fn opt_refuses_a_call_whose_operands_do_not_fit() {
    let scratch = Scratch::new();
    let call = "%0:_(s32) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.raw.buffer.load), 0";
    let input = scratch.write(
        "call.mir",
        format!("---\nname: f\nbody: |\n  bb.0:\n    {call}\n...\n"),
    );
    let run = wavediff(&["opt", &input, "--mcpu=gfx900", "--pass=buffer"]);
    assert_eq!(run.status, 2);
    assert!(
        run.stderr.contains("do not fit the intrinsic"),
        "{}",
        run.stderr
    );
}

#[test]
fn the_generated_family_agrees_under_both_selectors() {
    let scratch = Scratch::new();
    assert_eq!(
        wavediff(&["gen", "buffer", "-o", &scratch.path("")]).status,
        0
    );
    let small = [
        "policies",
        "widths-96",
        "formats-d16",
        "atomics-fadd-bf16",
        "atomics-minmax-f64",
        "lds-wide",
    ];
    let everywhere = small.map(|name| (name, None));
    let cases = [
        ("offsets", Some("--mcpu=gfx600,gfx1250")),
        ("operands", Some("--mcpu=gfx1200")),
        ("atomics", Some("--mcpu=gfx942")),
    ];
    for (name, cpus) in cases.into_iter().chain(everywhere) {
        let input = scratch.path(&format!("buffer-{name}.ll"));
        let report = wavediff(
            &[
                &["check", &input, "--pass=buffer", "--format=json"],
                cpus.as_slice(),
            ]
            .concat(),
        )
        .json();
        let counts = &report["passes"]["buffer"];
        assert_eq!(
            [
                &report["summary"]["failed"],
                &counts["differs"],
                &counts["unchecked"]
            ],
            [0, 0, 0],
            "{report:#}"
        );
        assert!(counts["match"].as_u64() > Some(0), "{name}");
    }
}

/// LLVM 22 goes on to refuse its own instruction, so the job fails too.
#[test]
fn a_divergent_scalar_offset_needs_a_waterfall_loop() {
    let scratch = Scratch::new();
    let input = scratch.write(
        "input.ll",
        store_at(16).replace("i32 %s, i32 0)", "i32 %w, i32 0)"),
    );
    let [dag, global] = SELECTORS.map(|selector| {
        wavediff(&[
            "check",
            &input,
            "--mcpu=gfx900",
            "--pass=buffer",
            selector,
            "--format=json",
        ])
    });
    let known_bugs: Vec<_> = findings_of(&dag, "buffer")
        .iter()
        .map(|finding| finding["known_bug"].clone())
        .collect();
    assert_eq!(known_bugs, ["divergent-soffset"], "{}", dag.stdout);
    assert_eq!(
        global.json()["passes"]["buffer"]["match"],
        1,
        "{}",
        global.stdout
    );
}
