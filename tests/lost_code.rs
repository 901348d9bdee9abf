//! Every instruction of a file is checked or reported, in assembly and in the objects made from it.

mod common;

use std::process::Command;

use common::{Run, Scratch, llvm_tool, wavediff};

const LOAD: &str = "global_load_dword v1, v0, s[0:1]";
const USE: &str = "v_add_u32 v2, v1, v1";
const WAIT: &str = "s_waitcnt vmcnt(0)";

fn tool(name: &str, arguments: &[&str]) {
    let run = Run::of(Command::new(llvm_tool(name)).args(arguments));
    assert_eq!(run.status, 0, "{name}: {}", run.stderr);
}

/// The rule of each error and warning.
fn rules(file: &str) -> Vec<String> {
    let findings = wavediff(&["verify", "--format=json", "--mcpu=gfx942", file]).findings();
    let alarms = findings.iter().filter(|each| each["severity"] != "note");
    alarms
        .map(|each| each["rule"].as_str().expect("a rule").to_owned())
        .collect()
}

/// The code as assembly, as an object, and as a library with and without its local symbols.
fn forms(scratch: &Scratch, code: &str) -> Vec<String> {
    let source = scratch.write("k.s", code.replace("LOAD", LOAD).replace("USE", USE));
    let [object, library, stripped] = ["k.o", "k.co", "stripped.co"].map(|name| scratch.path(name));
    let target = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"];
    tool(
        "llvm-mc",
        &[&target[..], &[&source, "-o", &object]].concat(),
    );
    if !llvm_tool("ld.lld").exists() {
        return vec![source, object];
    }
    tool("ld.lld", &["-shared", &object, "-o", &library]);
    tool("ld.lld", &["-shared", "-s", &object, "-o", &stripped]);
    vec![source, object, library, stripped]
}

/// In each form the code has one error if `WAIT` is left out, and nothing if it is a wait.
fn needs_its_wait(code: &str) {
    for (wait, expected) in [("", &["missing-wait"][..]), (WAIT, &[])] {
        let scratch = Scratch::new();
        for file in forms(&scratch, &code.replace("WAIT", wait)) {
            assert_eq!(rules(&file), expected, "{file} with `{wait}`:\n{code}");
        }
    }
}

#[test]
fn a_fall_into_the_next_symbol_is_followed() {
    needs_its_wait(".globl k, next\nk:\nLOAD\nnext:\nWAIT\nUSE\ns_endpgm\n");
    needs_its_wait(
        ".globl k, next\n.type k,@function\n.type next,@function\nk:\nLOAD\n.size k, .-k\n\
         .p2align 8\nnext:\nWAIT\nUSE\ns_endpgm\n.size next, .-next\n",
    );
}

#[test]
fn a_jump_to_another_symbol_is_followed() {
    needs_its_wait(
        ".globl k, other, far\n.protected far\n.type far,@function\nk:\nLOAD\ns_branch far\n\
         other:\nUSE\ns_endpgm\nfar:\nWAIT\nUSE\ns_endpgm\n",
    );
}

#[test]
fn a_function_without_a_symbol_is_checked() {
    needs_its_wait(
        ".type helper,@function\nhelper:\ns_waitcnt 0\nLOAD\nWAIT\nUSE\ns_waitcnt 0\ns_setpc_b64 s[30:31]\n\
         .size helper, .-helper\n.globl k\n.type k,@function\nk:\ns_call_b64 s[30:31], helper\n\
         s_endpgm\n.size k, .-k\n",
    );
}

#[test]
fn a_subroutine_hands_back_what_it_leaves_pending() {
    for (link, label) in [
        ("s[4:5]", ".Lfetch"),
        ("s[4:5]", "fetch"),
        ("s[30:31]", ".Lfetch"),
    ] {
        needs_its_wait(&format!(
            ".globl k\nk:\ns_call_b64 {link}, {label}\nWAIT\nUSE\ns_endpgm\n\
             {label}:\nLOAD\ns_setpc_b64 {link}\n"
        ));
    }
}

#[test]
fn a_subroutine_returns_only_to_the_call_that_entered_it() {
    needs_its_wait(
        ".globl k\nk:\ns_call_b64 s[4:5], .Louter\nUSE\nLOAD\ns_call_b64 s[4:5], .Louter\nWAIT\n\
         USE\ns_endpgm\n.Louter:\ns_call_b64 s[6:7], .Linner\ns_setpc_b64 s[4:5]\n\
         .Linner:\ns_nop 0\ns_setpc_b64 s[6:7]\n",
    );
}

#[test]
fn a_jump_to_an_address_made_from_the_pc_is_followed() {
    for address in [
        "s_add_i32 s6, far, 4\ns_add_u32 s4, s4, s6",
        "s_add_u32 s4, s4, far@rel32@lo+4",
    ] {
        needs_its_wait(&format!(
            ".globl k\nk:\nLOAD\ns_getpc_b64 s[4:5]\n{address}\ns_addc_u32 s5, s5, 0\n\
             s_setpc_b64 s[4:5]\nunused:\ns_endpgm\nfar:\nWAIT\nUSE\ns_endpgm\n"
        ));
    }
}

#[test]
fn a_register_may_hold_one_of_several_subroutines() {
    let pick = |label| {
        format!(
            "s_getpc_b64 s[4:5]\ns_add_i32 s6, {label}, 4\ns_add_u32 s4, s4, s6\ns_addc_u32 s5, s5, 0"
        )
    };
    let (idle, fetch) = (pick("idle"), pick("fetch"));
    let choice = format!(
        ".globl k\nk:\ns_cbranch_vccz other\n{idle}\ns_branch chosen\nother:\n{fetch}\nchosen:\n"
    );
    needs_its_wait(&format!(
        "{choice}s_swappc_b64 s[8:9], s[4:5]\ns_waitcnt vmcnt(0)\ns_swappc_b64 s[8:9], s[4:5]\n\
         WAIT\nUSE\ns_endpgm\nidle:\ns_setpc_b64 s[8:9]\nfetch:\nLOAD\ns_setpc_b64 s[8:9]\n"
    ));
    needs_its_wait(&format!(
        "{choice}LOAD\ns_setpc_b64 s[4:5]\nidle:\ns_endpgm\nfetch:\nWAIT\nUSE\ns_endpgm\n"
    ));
    // On one way into the call, the register holds what the kernel was given.
    let open = format!(
        ".globl k\nk:\ns_cbranch_vccz chosen\n{idle}\nchosen:\ns_swappc_b64 s[8:9], s[4:5]\n\
         s_endpgm\nidle:\ns_setpc_b64 s[8:9]\n"
    );
    for file in forms(&Scratch::new(), &open) {
        assert_eq!(rules(&file), ["unchecked"], "{file}");
    }
}

#[test]
fn what_cannot_be_followed_is_unchecked() {
    for code in [
        "LOAD\ns_setpc_b64 s[4:5]",
        "LOAD\ns_swappc_b64 s[6:7], s[4:5]\ns_endpgm",
        "s_branch .Lraw\ns_endpgm\n.Lraw:\n.long 0xffffffff",
        "s_endpgm\n.size k, .-k\n.long 0xffffffff",
    ] {
        let scratch = Scratch::new();
        for file in forms(&scratch, &format!(".globl k\nk:\n{code}\n")) {
            assert_eq!(rules(&file), ["unchecked"], "{file}:\n{code}");
        }
    }
}

#[test]
fn a_line_that_may_change_the_code_is_not_passed_over() {
    let scratch = Scratch::new();
    let with = |line| rules(&scratch.write("k.s", format!("{line}\nk:\n{USE}\ns_endpgm\n")));
    for line in [
        "#define v2 v1",
        "#  define v2 v1",
        "#if 0",
        "#include \"macros.h\"",
        ".include \"macros.s\"",
        ".data\n.include \"macros.s\"\n.text",
        ".incbin \"code.bin\"",
    ] {
        assert!(with(line).contains(&"unchecked".to_owned()), "{line}");
    }
    for line in ["# if only", "# 1 \"k.S\"", "# include the rest later"] {
        assert_eq!(with(line), [""; 0], "{line}");
    }
}

#[test]
fn a_callee_that_ends_the_wave_must_still_wait_on_entry() {
    let scratch = Scratch::new();
    let code =
        format!("f:\n{USE}\ns_endpgm\n.Lfunc_end0:\n.size f, .Lfunc_end0-f\n; Function info:\n");
    assert_eq!(rules(&scratch.write("k.s", code)), ["missing-wait"]);
}

#[test]
fn compiled_code_that_ends_in_unreachable_does_not_run_on() {
    let scratch = Scratch::new();
    let source = scratch.write(
        "k.ll",
        "define amdgpu_kernel void @first(ptr addrspace(1) %p, i1 %c) {
           br i1 %c, label %good, label %bad
         good:
           store i32 1, ptr addrspace(1) %p
           ret void
         bad:
           call void asm sideeffect \"s_load_dword s0, s[4:5], 0\", \"\"()
           unreachable
         }\n"
        .to_owned()
            + common::COPY_KERNEL,
    );
    for (name, kind) in [("k.s", "-filetype=asm"), ("k.o", "-filetype=obj")] {
        let file = scratch.path(name);
        tool(
            "llc",
            &[
                "-mtriple=amdgcn-amd-amdhsa",
                "-mcpu=gfx942",
                kind,
                &source,
                "-o",
                &file,
            ],
        );
        assert_eq!(rules(&file), [""; 0], "{file}");
    }
}

#[test]
fn code_in_another_section_does_not_stand_between() {
    needs_its_wait(
        "k:\nLOAD\n.pushsection .text.cold,\"ax\"\ns_waitcnt vmcnt(0)\ns_endpgm\n.popsection\n\
         WAIT\nUSE\ns_endpgm\n",
    );
}

#[test]
fn an_object_may_use_the_halves_of_registers() {
    let scratch = Scratch::new();
    let code = ".type k,@function\nk:\nds_load_b32 v1, v0\nv_mov_b16 v2.l, v1.h\ns_endpgm\n";
    let (source, object) = (scratch.write("k.s", code), scratch.path("k.o"));
    let target = [
        "-triple=amdgcn-amd-amdhsa",
        "-mcpu=gfx1201",
        "-mattr=+real-true16",
    ];
    tool(
        "llvm-mc",
        &[&target[..], &["-filetype=obj", &source, "-o", &object]].concat(),
    );
    let findings = wavediff(&["verify", "--format=json", &object]).findings();
    assert_eq!(findings[0]["needs"], "dscnt(0)");
}
