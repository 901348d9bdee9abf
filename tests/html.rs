//! The HTML pages in headless Chromium. Set `WAVEDIFF_SCREENSHOTS` to a folder to get a picture of each.

mod common;

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use common::{Run, Scratch, llvm_tool, wavediff};
use serde_json::{Value, json};

const HOSTILE_FILE: &str = "<img src=x onerror=\"document.title='owned'\">&amp;'.ll";
const HOSTILE_FUNCTION: &str = "</script><script>document.title='owned'</script><!--";
const DROP_LOAD_WAITS: &str = r"/s_waitcnt vmcnt\(0\)$/d";

/// Uses the page as a reader would, and leaves what it saw in the document.
const READER: &str = r##"<script>
const every = (selector) => [...document.querySelectorAll(selector)];
const shown = () => every(".group").filter((group) => !group.hidden).length;
const set = (control, property, value) => {
  const before = control[property];
  control[property] = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
  const groups = shown(), items = every(".item").filter((item) => !item.hidden).length;
  control[property] = before;
  return { groups, items };
};
const link = document.querySelector(".link.missing");
link.dispatchEvent(new Event("mouseover", { bubbles: true }));
const ids = every("[id]").map((element) => element.id);
const seen = {
  title: document.title,
  groups: shown(),
  scripts: document.scripts.length,
  fetches: every("[src], link").length,
  repeated_ids: ids.length - new Set(ids).size,
  broken_links: every("a[href^='#']").filter((a) => !document.getElementById(a.hash.slice(1))).length,
  overflows: document.documentElement.scrollWidth > window.innerWidth,
  names: every(".name").map((name) => name.textContent),
  producer: document.querySelector(".is-producer").firstChild.textContent,
  consumer: document.querySelector(".is-consumer").firstChild.textContent,
  changed: every(".changed .old").map((cell) => cell.firstChild.textContent),
  no_match: set(document.getElementById("search"), "value", "no such name"),
  by_name: set(document.getElementById("search"), "value", "<!--"),
  by_gpu: set(document.getElementById("cpu"), "value", "gfx1030"),
  first_off: set(document.querySelector(".switch input"), "checked", false),
};
document.body.textContent = JSON.stringify(seen).replace(/[<>&]/g, (c) => `\\u00${c.charCodeAt(0).toString(16)}`);
</script>"##;

fn chromium(scratch: &Scratch, action: &str, page: &str) -> String {
    let program = ["chromium", "chromium-browser", "google-chrome"]
        .into_iter()
        .find_map(|name| which::which(name).ok());
    let mut command =
        Command::new(program.expect("this test needs chromium on PATH; scripts/test installs it"));
    command.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--window-size=1280,1000",
    ]);
    // Chromium's sandbox refuses to run as root.
    command.args(
        std::fs::metadata(page)
            .is_ok_and(|own| own.uid() == 0)
            .then_some("--no-sandbox"),
    );
    let run = Run::of(
        command
            .arg(format!("--user-data-dir={}", scratch.path("profile")))
            .args([action, &format!("file://{page}")]),
    );
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout
}

fn read_in_browser(scratch: &Scratch, name: &str, page: &str) -> Value {
    if let Ok(folder) = std::env::var("WAVEDIFF_SCREENSHOTS") {
        chromium(
            scratch,
            &format!("--screenshot={folder}/{name}.png"),
            &scratch.write("plain.html", page),
        );
    }
    let document = chromium(
        scratch,
        "--dump-dom",
        &scratch.write("read.html", format!("{page}{READER}")),
    );
    let seen = document
        .split_once("<body>")
        .and_then(|(_, body)| body.split_once("</body>"));
    let seen: Value = seen
        .and_then(|(seen, _)| serde_json::from_str(seen).ok())
        .unwrap_or_else(|| panic!("the reader failed:\n{document}"));
    assert!(
        seen["title"].as_str().unwrap().starts_with("wavediff: "),
        "{seen:#}"
    );
    for (key, sound) in [
        ("scripts", 2),
        ("fetches", 0),
        ("repeated_ids", 0),
        ("broken_links", 0),
    ] {
        assert_eq!(seen[key], sound, "{key}");
    }
    assert_eq!(
        (&seen["overflows"], &seen["no_match"]["groups"]),
        (&json!(false), &json!(0))
    );
    assert!(seen["first_off"]["groups"].as_u64() < seen["groups"].as_u64());
    let names = seen["names"].as_array().unwrap();
    assert!(
        names.contains(&json!(HOSTILE_FUNCTION))
            && names.contains(&json!(scratch.path(HOSTILE_FILE))),
        "{names:#?}"
    );
    assert!(
        seen["producer"]
            .as_str()
            .unwrap()
            .starts_with("global_load_dword"),
        "{seen:#}"
    );
    assert!(
        seen["consumer"].as_str().unwrap().starts_with("v_mul_f32"),
        "{seen:#}"
    );
    seen
}

fn hostile_input(scratch: &Scratch) -> String {
    let kernels = std::fs::read_to_string("llvm-tests/triage/kernels.ll").unwrap();
    scratch.write(
        HOSTILE_FILE,
        kernels.replace("@scale", &format!("@\"{HOSTILE_FUNCTION}\"")),
    )
}

#[test]
fn the_triage_page_links_and_filters_and_shows_names_as_text() {
    let scratch = Scratch::new();
    let (old, new) = (
        llvm_tool("llc"),
        scratch.tampering_llc("*", DROP_LOAD_WAITS),
    );
    let run = wavediff(&[
        "triage",
        "--old",
        old.to_str().unwrap(),
        "--new",
        &new,
        &hostile_input(&scratch),
        "--format=html",
    ]);
    assert_eq!(run.status, 1);
    let seen = read_in_browser(&scratch, "triage", &run.stdout);
    assert_eq!(
        (&seen["by_name"], &seen["by_gpu"]),
        (
            &json!({"groups": 2, "items": 4}),
            &json!({"groups": 2, "items": 2})
        )
    );
    assert_eq!(seen["changed"][0], "s_waitcnt vmcnt(0)");
}

#[test]
fn the_pages_of_check_and_verify_do_too() {
    let scratch = Scratch::new();
    let input = hostile_input(&scratch);
    let llc = scratch.tampering_llc("*", DROP_LOAD_WAITS);
    let run = wavediff(&[
        "verify",
        "--llc",
        &llc,
        &input,
        "no-such.ll",
        "--format=html",
    ]);
    assert_eq!(
        read_in_browser(&scratch, "verify", &run.stdout)["by_name"]["items"],
        2
    );

    let llc = scratch.tampering_llc("-stop-after=si-insert-waitcnts", "/S_WAITCNT 3952/d");
    let run = wavediff(&[
        "check",
        "--llc",
        &llc,
        &input,
        "--pass=waitcnt",
        "--mcpu=gfx900",
        "--format=html",
    ]);
    assert_eq!(
        read_in_browser(&scratch, "check", &run.stdout)["changed"][0],
        "s_waitcnt vmcnt(0)"
    );
}
