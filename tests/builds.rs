//! Build folders, archives, wheels and sources: all device code is found, and each kernel is reported once.

mod common;

use common::{Scratch, clang};
use serde_json::{Value, json};

/// Line 5 uses a load's result at once, unless `SAFE` is defined.
const KERNEL: &str = r#"extern "C" __attribute__((global)) void early(int *p) {
  int v;
  asm volatile("global_load_dword %0, %1, off" : "=&v"(v) : "v"(p));
  WAIT
  asm volatile("v_add_u32 %0, %0, %0" : "+v"(v));
  *p = v;
}
"#;
const PRELUDE: &str = r#"struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
#ifdef SAFE
#define WAIT asm volatile("s_waitcnt vmcnt(0)");
#else
#define WAIT
#endif
"#;
const FLAGS: &str = "-nogpulib -nogpuinc -include prelude.h";

/// Runs a script in which `hip` compiles the kernel.
fn build(script: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("k.hip", KERNEL);
    scratch.write("prelude.h", PRELUDE);
    let hip = format!(
        "{} -xhip --offload-arch=gfx942 -O3 {FLAGS} -c k.hip",
        clang()
    );
    scratch.shell(&format!(
        "hip() {{ {hip} \"$@\"; }}; mkdir b; echo 'int x;' | cc -xc -c - -o b/host.o; {script}"
    ));
    scratch
}

fn report(scratch: &Scratch, command: &str) -> Value {
    let words: Vec<_> = command.split(' ').collect();
    scratch
        .run(&[&words[..1], &["--format=json"], &words[1..]].concat())
        .json()
}

/// Functions, errors and failed jobs.
fn totals(report: &Value) -> [u64; 3] {
    ["functions", "errors", "failed"].map(|name| report["summary"][name].as_u64().unwrap())
}

#[test]
fn a_kernel_in_many_forms_is_reported_once_but_a_stale_form_is_checked() {
    let scratch = build("hip -save-temps=obj -o b/k.o; ar rc b/libk.a b/k.o b/host.o");
    let whole = report(&scratch, "verify b");
    assert_eq!(totals(&whole), [1, 1, 0]);
    assert!(
        whole["findings"][0]["file"]
            .as_str()
            .unwrap()
            .ends_with("gfx942.s")
    );
    assert!(whole["passed_over"].to_string().contains("b/host.o"));
    assert!(whole["repeats"].to_string().contains("b/libk.a(k.o"));
    assert_eq!(totals(&report(&scratch, "check b")), [1, 1, 0]);

    scratch.shell(r"sed -i 's/^\s*v_add_u32 /s_waitcnt vmcnt(0)\n&/' b/*gfx942.s");
    assert_eq!(totals(&report(&scratch, "verify b")), [2, 1, 0]);
}

#[test]
fn relocatable_device_code_is_compiled() {
    for driver in ["--no-offload-new-driver", "--offload-new-driver"] {
        let scratch = build(&format!("hip -fgpu-rdc {driver} -save-temps=obj -o b/k.o"));
        for command in ["verify b/k.o", "check b/k.o", "verify b", "check b"] {
            assert_eq!(
                totals(&report(&scratch, command)),
                [1, 1, 0],
                "{driver}: {command}"
            );
        }
    }
}

#[test]
fn an_archive_in_a_wheel_names_its_member_and_its_source_line() {
    let scratch = build(
        "hip -g -o k.o; ar rc b/libk.a b/host.o k.o; echo 'import os' >b/x.py; zip -qr k.whl b",
    );
    let wheel = report(&scratch, "verify k.whl");
    assert_eq!(totals(&wheel), [1, 1, 0]);
    let finding = &wheel["findings"][0];
    assert_eq!(
        [
            &finding["file"],
            &finding["member"],
            &finding["source"]["line"]
        ],
        [&json!("k.whl"), &json!("b/libk.a/k.o"), &json!(5)]
    );
    assert_eq!(wheel["summary"]["passed_over"], 3);

    scratch.shell("head -c 300 k.whl >cut.whl; head -c 100 b/libk.a >cut.a");
    assert_eq!(
        totals(&report(&scratch, "verify cut.whl cut.a k.o")),
        [1, 1, 2]
    );
}

#[test]
fn a_source_is_compiled_with_the_users_flags() {
    let scratch = build("");
    let clang = clang();
    for command in ["verify", "check"] {
        let with = |flags: &str| {
            report(
                &scratch,
                &format!("{command} k.hip --clang {clang} -- {FLAGS} {flags}"),
            )
        };
        let wrong = with("--offload-arch=gfx90a,gfx942");
        assert_eq!(totals(&wrong), [2, 2, 0]);
        assert_eq!(wrong["findings"][0]["line"], 5);
        assert_eq!(totals(&with("--offload-arch=gfx942 -DSAFE")), [1, 0, 0]);
        let broken = with("--offload-arch=gfx942 -Dint=(");
        assert!(
            broken["failed"][0]["message"]
                .as_str()
                .unwrap()
                .contains("error: ")
        );
    }
    scratch.write("k.cl", "kernel void copy(global int *p) { p[1] = p[0]; }");
    let opencl = report(
        &scratch,
        &format!("verify k.cl --mcpu gfx1201 --clang {clang} -- -nogpulib"),
    );
    // clang gives each kernel a twin that other kernels may call.
    assert_eq!(totals(&opencl), [2, 0, 0]);
}

#[test]
fn a_compilation_database_gives_flags_and_runs_nothing() {
    let scratch = build("");
    let compile = format!(
        "-O3 {} --offload-arch=gfx942 -c ../k.hip -o k.o",
        FLAGS.replace("prel", "../prel")
    );
    let entries = json!([
        { "directory": ".", "file": "../k.hip", "command": format!("./own {compile} $(touch ran); touch ran") },
        { "directory": ".", "file": "../k.hip", "command": format!("./own -DSAFE -fplugin=x.so {compile}") },
        { "directory": ".", "file": "main.cpp", "arguments": ["c++", "-c", "main.cpp"] },
    ]);
    scratch.write("b/compile_commands.json", entries.to_string());
    scratch.script("b/own", "touch ran");
    let found = report(
        &scratch,
        &format!("verify b/compile_commands.json --clang {}", clang()),
    );
    assert_eq!(totals(&found), [2, 1, 0]);
    assert_eq!(found["passed_over"], json!(["b/main.cpp"]));
    assert!(
        found["skipped"][0]["reason"]
            .as_str()
            .unwrap()
            .contains("-fplugin")
    );
    scratch.shell("test ! -e ran -a ! -e b/ran -a ! -e b/k.o");
}

#[test]
fn ir_that_is_too_new_gives_way_to_the_assembly_beside_it() {
    let scratch = build("hip --cuda-device-only -S -o b/early.amdgcn");
    scratch.write(
        "b/early.llir",
        "define amdgpu_kernel void @early() {\n  teleport\n}\n",
    );
    for command in ["verify b", "check b"] {
        assert_eq!(totals(&report(&scratch, command)), [1, 1, 0], "{command}");
    }
}
