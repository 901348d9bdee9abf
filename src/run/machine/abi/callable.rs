//! Both sides of a call: the caller of the function that is run, and the callees that have no body.

use super::interface::Interface;
use super::packed_ids;
use crate::gpu::Feature;
use crate::run::effects::Contract;
use crate::run::launch::{Launch, MissingCallee, STACK_START, Values, lanes_in};
use crate::run::machine::memory::{Store, layout};
use crate::run::machine::wave::{FLAT_SCRATCH, Junk, M0, Register, SCC, Sgpr, VCC, Vgpr, Wave};
use crate::run::machine::{Problem, Result, Target, ones};
use crate::run::memory::Space;
use crate::run::signature::{Convention, Signature};

pub const RETURN_ADDRESS: Sgpr = 30;
const STACK_POINTER: Sgpr = 32;
const WORK_ITEM_IDS: usize = 31;
const SGPRS: Sgpr = 106;

/// Whether a callee must leave a register as it found it.
fn is_saved(register: Register, convention: Convention, target: &Target) -> bool {
    match register {
        Register::Vector(Vgpr {
            is_accumulator: true,
            index,
        }) => index >= 32 && target.subtarget.has(Feature::Gfx90aInsts),
        Register::Vector(Vgpr { index, .. }) => (40..256).contains(&index) && index % 16 >= 8,
        Register::Scalar(0..4) => target.has_scratch_buffer(),
        Register::Scalar(32 | 33) => true,
        Register::Scalar(index) if convention == Convention::GraphicsCallable => {
            matches!(index, 4..30 | 64..SGPRS)
        }
        Register::Scalar(index) if target.llvm_major < 21 => (32..SGPRS).contains(&index),
        Register::Scalar(index) => matches!(index, 32..40 | 48..56 | 64..72 | 80..88 | 96..SGPRS),
    }
}

/// The stack pointer counts the bytes of all lanes if the stack is in a buffer.
fn stack_scale(target: &Target) -> u32 {
    if target.has_scratch_buffer() {
        target.wave_size()
    } else {
        1
    }
}

/// A result in memory lies at the start of the stack.
pub fn enter(
    interface: &Interface,
    wave: &mut Wave,
    store: &mut Store,
    launch: &Launch,
    signature: &Signature,
    target: &Target,
) {
    let (group, lanes) = (&launch.group, wave.exec());
    let result_size = if interface.returns_in_memory {
        interface.result_size
    } else {
        0
    };
    let stack = STACK_START + (result_size as u32).next_multiple_of(16);
    wave.scalars[STACK_POINTER] = stack * stack_scale(target);
    wave.set_pair(RETURN_ADDRESS, layout::CALLER);
    wave.set_pair(
        FLAT_SCRATCH,
        layout::flat_scratch(wave.id, target.generation()),
    );
    if target.has_scratch_buffer() {
        wave.scalars[..4].copy_from_slice(&layout::scratch_resource(layout::scratch_base(wave.id)));
    }
    if signature.convention == Convention::Callable {
        for (first, value) in (4..).step_by(2).zip([
            launch.dispatch_packet,
            launch.queue,
            layout::KERNEL_ARGUMENTS,
            launch.dispatch_id,
        ]) {
            wave.set_pair(first, value);
        }
        wave.scalars[12..15].copy_from_slice(&group.id);
        for lane in lanes_in(lanes) {
            wave.lanes_mut(Vgpr::new(WORK_ITEM_IDS))[lane] =
                packed_ids(group, wave.work_item(lane), 3);
        }
    }
    if interface.returns_in_memory {
        for lane in lanes_in(lanes) {
            wave.lanes_mut(Vgpr::new(0))[lane] = STACK_START;
        }
    }
    interface.put_arguments(wave, store, &launch.arguments, lanes, stack.into());
}

/// Holds a wave that has returned against its state at the call.
pub fn check_return(
    before: &Wave,
    after: &Wave,
    interface: &Interface,
    signature: &Signature,
    target: &Target,
) -> Result<()> {
    let broke = |what: String| Err(Problem::Broke(Contract::CallingConvention, what));
    if after.exec() != before.exec() {
        return broke(format!(
            "it returns with EXEC {:#x}, not {:#x}",
            after.exec(),
            before.exec()
        ));
    }
    let must_keep = |register| {
        let is_reserved = matches!(register, Register::Scalar(STACK_POINTER));
        is_saved(register, signature.convention, target)
            && (is_reserved || !signature.has_known_callers)
            && !interface.result_registers().any(|own| own == register)
    };
    if let Some(index) = (0..SGPRS).find(|index| {
        after.scalars[*index] != before.scalars[*index] && must_keep(Register::Scalar(*index))
    }) {
        return broke(format!("it does not restore s{index}"));
    }
    let idle = if signature.writes_idle_lanes {
        0
    } else {
        !before.exec()
    };
    for (file, prefix) in ["v", "a"].into_iter().enumerate() {
        for (index, (old, new)) in before.vectors[file]
            .iter()
            .zip(&after.vectors[file])
            .enumerate()
        {
            let register = Register::Vector(Vgpr {
                is_accumulator: file == 1,
                index,
            });
            let kept = if old != new && must_keep(register) {
                before.exec() | idle
            } else {
                idle
            };
            match lanes_in(kept & ones(before.size)).find(|lane| old[*lane] != new[*lane]) {
                Some(lane) if idle >> lane & 1 == 1 => {
                    return broke(format!(
                        "it changes {prefix}{index} in lane {lane}, which was inactive"
                    ));
                }
                Some(lane) => {
                    return broke(format!(
                        "it does not restore {prefix}{index} in lane {lane}"
                    ));
                }
                None => {}
            }
        }
    }
    Ok(())
}

/// Holds what a callee is told of the launch against the launch, unless it or its caller has
/// promised not to ask.
pub fn check_implicit_arguments(
    signatures: [&Signature; 2],
    wave: &Wave,
    store: &mut Store,
    launch: &Launch,
    target: &Target,
) -> Result<()> {
    let [caller, callee] = signatures;
    // Older compilers work the promises out for themselves.
    if callee.convention != Convention::Callable
        || !matches!(caller.convention, Convention::Kernel | Convention::Callable)
        || target.subtarget.os != "amdhsa"
        || target.llvm_major < 20
    {
        return Ok(());
    }
    let has = |attribute: &str| {
        signatures
            .iter()
            .any(|signature| signature.attributes.contains_key(attribute))
    };
    let check = |name: &str, is_right: bool| {
        if is_right || has(&format!("amdgpu-no-{name}")) {
            return Ok(());
        }
        let what = format!("it passes a callee the wrong {}", name.replace('-', "."));
        Err(Problem::Broke(Contract::CallingConvention, what))
    };
    let mut hidden = [0; 16];
    store.read(Space::Global, wave.pair(8), &mut hidden);
    check("dispatch-ptr", wave.pair(4) == launch.dispatch_packet)?;
    check(
        "implicitarg-ptr",
        launch.hidden_arguments.starts_with(&hidden) || has("amdgpu-implicitarg-num-bytes"),
    )?;
    let ids = wave.lanes(Vgpr::new(WORK_ITEM_IDS));
    for (axis, letter) in ["x", "y", "z"].into_iter().enumerate() {
        let is_own = |lane: usize| {
            ids[lane] >> (10 * axis) & 0x3ff == launch.group.position(wave.work_item(lane))[axis]
        };
        check(
            &format!("workitem-id-{letter}"),
            lanes_in(wave.exec()).all(is_own),
        )?;
        let is_passed = !target.subtarget.has(Feature::ArchitectedSgprs);
        check(
            &format!("workgroup-id-{letter}"),
            !is_passed || wave.scalars[12 + axis] == launch.group.id[axis],
        )?;
    }
    Ok(())
}

/// Does what a callee with no body may do, and gives the arguments that it got. `earlier_calls`
/// tells how often a lane has called it.
pub fn call_missing(
    callee: &MissingCallee,
    interface: &Interface,
    wave: &mut Wave,
    store: &mut Store,
    target: &Target,
    earlier_calls: impl Fn(usize) -> usize,
) -> Vec<Values> {
    let (lanes, stack) = (
        wave.exec(),
        u64::from(wave.scalars[STACK_POINTER] / stack_scale(target)),
    );
    let arguments = interface.arguments(wave, store, stack);
    let result_addresses = *wave.lanes(Vgpr::new(0));
    let junk = Junk(wave.junk.at(wave.pair(RETURN_ADDRESS)));
    let is_lost = |register| !is_saved(register, callee.signature.convention, target);
    for index in (0..SGPRS)
        .filter(|index| is_lost(Register::Scalar(*index)) && index & !1 != RETURN_ADDRESS)
        .chain([VCC, VCC + 1, M0])
    {
        wave.scalars[index] = junk.at(index as u64) as u32;
    }
    wave.scalars[SCC] = junk.0 as u32 & 1;
    for (file, registers) in wave.vectors.iter_mut().enumerate() {
        for (index, register) in registers.iter_mut().enumerate() {
            if is_lost(Register::Vector(Vgpr {
                is_accumulator: file == 1,
                index,
            })) {
                let values = junk.lanes((file << 16 | index) as u64);
                for lane in lanes_in(lanes) {
                    register[lane] = values[lane];
                }
            }
        }
    }
    for lane in lanes_in(lanes) {
        // The callee's frame lies above its arguments.
        let space = Space::Scratch {
            work_item: wave.work_item(lane),
        };
        store.write(
            space,
            stack + interface.stack_size,
            &junk.at(lane as u64).to_le_bytes(),
        );
        if !callee.results.is_empty() {
            let result =
                callee.results[earlier_calls(lane) % callee.results.len()].of(wave.work_item(lane));
            interface.put_result(wave, store, lane, result_addresses[lane].into(), result);
        }
    }
    arguments
}
