//! `check` must fail when LLVM's waits are not the predicted ones.

mod common;

use common::{Run, Scratch, lit_test, wavediff};

const TWO_LOADS: &str = "define amdgpu_kernel void @pair(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %b = getelementptr i32, ptr addrspace(1) %a, i32 100
  %x = load i32, ptr addrspace(1) %a
  %y = load i32, ptr addrspace(1) %b
  %product = mul i32 %x, %y
  store i32 %product, ptr addrspace(1) %a
  ret void
}
";

/// 3952 is gfx9's `vmcnt(0)`.
fn check_with(edit: &str, format: &str) -> Run {
    let scratch = Scratch::new();
    let input = scratch.write("pair.ll", lit_test(&["gfx900"], TWO_LOADS));
    let llc = scratch.tampering_llc("-stop-after=si-insert-waitcnts", edit);
    wavediff(&[
        "check",
        &input,
        "--llc",
        &llc,
        "--pass=waitcnt",
        "--format",
        format,
    ])
}

#[test]
fn an_untouched_answer_matches() {
    let run = check_with("", "json");
    assert_eq!(
        (run.status, &run.json()["passes"]["waitcnt"]["match"]),
        (0, &1.into()),
        "{}",
        run.stdout
    );
}

#[test]
fn each_kind_of_tampering_is_an_error() {
    for (kind, edit, verdict) in [
        ("removed", "/S_WAITCNT 3952/d", "LLVM waits for less"),
        (
            "weakened",
            "s/S_WAITCNT 3952/S_WAITCNT 3953/",
            "LLVM waits for less",
        ),
        (
            "added",
            "s/^( *)S_ENDPGM/\\1S_WAITCNT 3952\\n&/",
            "LLVM waits for more",
        ),
        (
            "moved",
            "/S_WAITCNT 3952/{h;d}\n/V_MUL_LO/G",
            "each side waits for more in some place",
        ),
    ] {
        let run = check_with(edit, "json");
        assert_eq!(
            (run.status, &run.json()["passes"]["waitcnt"]["differs"]),
            (1, &1.into()),
            "{kind}: {}",
            run.stdout
        );
        let finding = run
            .findings()
            .into_iter()
            .find(|finding| finding["rule"] == "differs")
            .expect(kind);
        assert_eq!(
            (&finding["severity"], &finding["function"], &finding["cpu"]),
            (&"error".into(), &"pair".into(), &"gfx900".into())
        );
        assert!(
            finding["message"]
                .as_str()
                .is_some_and(|message| message.ends_with(verdict)),
            "{kind}: {finding}"
        );
    }
}

#[test]
fn the_diff_shows_decoded_waits() {
    let text = check_with("s/S_WAITCNT 3952/S_WAITCNT 3953/", "text").stdout;
    assert!(
        text.contains("- wavediff   s_waitcnt vmcnt(0)")
            && text.contains("+ LLVM       s_waitcnt vmcnt(1)"),
        "{text}"
    );
    assert!(
        text.contains("in `pair` for gfx900") && !text.contains("3953"),
        "{text}"
    );
}
