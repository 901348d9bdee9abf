//! Runs assembly that has no IR, for the tests of single instructions and for the benchmark.

use rustc_hash::FxHashMap;

use super::{Executable, Listing, Target};
use crate::gpu::{Gpu, Subtarget};
use crate::run::effects::Stop;
use crate::run::launch::{Conditions, Launch, Values, WorkGroup};
use crate::run::signature::{
    Extension, FloatMode, Parameter, Passing, Scalar, Shape, Signature, Type,
};

/// Calls `i32 f(i32, i32, i32)` on a whole wave, and gives each lane's result.
pub fn call_on_words(
    gpu: &'static Gpu,
    assembly: &str,
    arguments_of_lane: impl Fn(u32) -> [u32; 3],
) -> Result<Vec<u32>, Stop> {
    let target = Target {
        llvm_major: 22,
        ..Target::plain(&Subtarget::with_defaults(gpu, "amdhsa", 22))
    };
    let word = Parameter {
        name: String::new(),
        ty: Type {
            shape: Shape::Scalar(Scalar::Integer { bits: 32 }),
            size: 4,
            alignment: 4,
        },
        passing: Passing::Value,
        in_sgprs: false,
        extension: Extension::Junk,
        is_used: true,
    };
    let signature = Signature {
        parameters: vec![word.clone(); 3],
        result: Some(word),
        float_mode: FloatMode {
            ieee: true,
            dx10_clamp: true,
            ..FloatMode::default()
        },
        ..Signature::default()
    };
    let listing = Listing::new(assembly);
    if let Some(stop) = listing.illegal_instruction("f", &target) {
        return Err(stop);
    }
    let wave_size = target.wave_size();
    let argument = |position: usize| Values::PerWorkItem {
        size: 4,
        bytes: (0..wave_size)
            .flat_map(|lane| arguments_of_lane(lane)[position].to_le_bytes())
            .collect(),
    };
    let launch = Launch {
        group: WorkGroup {
            size: [wave_size, 1, 1],
            count: [1; 3],
            wave_size,
            ..WorkGroup::default()
        },
        arguments: (0..3).map(argument).collect(),
        ..Launch::default()
    };
    let conditions = Conditions {
        junk_seed: 1,
        approximation_ulps: 0,
        step_budget: 1 << 30,
    };
    let effects = Executable::new(&listing, "f", &signature, &FxHashMap::default(), &target)?
        .run(&launch, conditions)?;
    let returned = effects.returned.expect("a function that ends has returned");
    let result = |lane| u32::from_le_bytes(returned.of(lane).as_chunks().0[0]);
    Ok((0..wave_size).map(result).collect())
}
