//! Tests of the parser of IR.

use super::parser::Error;
use super::*;

fn function<'a>(module: &Module<'a>, name: &str) -> Result<Function<'a>, Error> {
    module.function(module.symbol(name).unwrap())
}

#[test]
fn numbers_what_has_no_name() {
    let module =
        Module::new("define i32 @f(i32, i32 %x) {\n add i32 %0, %x\n br label %3\n ret i32 %2\n}");
    let function = function(&module, "f").unwrap();
    assert_eq!(function.local_names, ["0", "x", "2"]);
    assert_eq!(function.blocks[0].successors(), [BlockId(1)]);
    let last = &function.blocks[1].instructions[0];
    assert_eq!(last.operands[0].value, Value::Local(LocalId(2)));
    assert_eq!(last.line, 4);
}

#[test]
fn a_function_that_cannot_be_read_spoils_no_other() {
    let module = Module::new(
        "define void @bad() {\n frobnicate (i32 1\n}\ndefine void @good() { ret void }\n",
    );
    let error = function(&module, "bad").unwrap_err();
    assert_eq!((error.line, error.found.as_str()), (2, "frobnicate"));
    assert!(function(&module, "good").is_ok());
}

#[test]
fn reads_a_header_over_several_lines_of_a_windows_file() {
    let text = "\u{feff}target triple = \"amdgpu9.42-amd-amdhsa\"\r\n%pair = type { i8, i32 }\r\n\
        define amdgpu_kernel void\r\n@\"a\\20b\"(ptr byref(%pair) align 8 %p) ; {\r\n #0\r\n\
        {\r\n\tret void\r\n}\r\nattributes #0 = { nounwind \"key\"=\"1,2\" }";
    let module = Module::new(text);
    assert_eq!(module.triple, Some("amdgpu9.42-amd-amdhsa"));
    assert_eq!(module.symbol("a b").unwrap().line, 3);
    let header = function(&module, "a b").unwrap().header;
    assert_eq!(header.prefix.convention(), "amdgpu_kernel");
    assert_eq!(header.attributes.string("key"), Some("1,2"));
    let attributes = &header.parameters[0].attributes;
    assert_eq!(attributes.number("align"), Some(8));
    let pointee = attributes.pointee.as_ref().unwrap();
    assert_eq!(pointee.member(1), Some(Type::integer(32)));
}

#[test]
fn reads_floats_as_each_version_prints_them() {
    for (constant, expected) in [
        ("float 1.5e+00", Value::Real(1.5)),
        ("float 0x3FF8000000000000", Value::Real(1.5)),
        ("float f0x3FC00000", Value::FloatBits(0x3fc0_0000)),
        ("half 0xH3C00", Value::FloatBits(0x3c00)),
        ("float -inf", Value::Real(f64::NEG_INFINITY)),
        ("float +qnan", Value::FloatBits(0x7fc0_0000)),
        ("half -snan(0x1)", Value::FloatBits(0xfc01)),
    ] {
        let text = format!("@x = constant {constant}");
        let module = Module::new(&text);
        let variable = module.variable(&module.symbols()[0]).unwrap();
        assert_eq!(variable.initializer.unwrap().value, expected, "{constant}");
    }
}

#[test]
fn a_type_that_contains_itself_is_an_error() {
    let module = Module::new("%t = type { %t }\n@x = external global %t");
    assert!(module.variable(&module.symbols()[0]).is_err());
}
