//! The constant that tells a wait, a nop, a message and their like what to do.

use crate::gpu::{Counter, Generation, Wait, WaitOpcode};
use crate::isa::{Operation, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    None,
    Wait(Wait),
    Dependency(Dependency),
    /// How many an `s_nop` gives, which is one more than its operand.
    WaitStates(u8),
    /// So many bits of a hardware register, from this offset on.
    HardwareRegister {
        id: u8,
        offset: u8,
        size: u8,
    },
    Message(Message),
    Export(ExportTarget),
    Attribute {
        index: u8,
        channel: u8,
    },
    /// One bit for each of three sources and the result, if it is indexed.
    IndexMode(u8),
}

/// The fields of `s_waitcnt_depctr`. `None` does not wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub va_vdst: Option<u8>,
    pub va_sdst: Option<u8>,
    pub va_ssrc: Option<u8>,
    pub hold_cnt: Option<u8>,
    pub vm_vsrc: Option<u8>,
    pub va_vcc: Option<u8>,
    pub sa_sdst: Option<u8>,
}

/// Each field of a `Dependency` by its name in assembly, with its lowest bit and its largest value.
pub(super) const DEPENDENCY_FIELDS: [(&str, u8, u8); 7] = [
    ("depctr_va_vdst", 12, 15),
    ("depctr_va_sdst", 9, 7),
    ("depctr_va_ssrc", 8, 1),
    ("depctr_hold_cnt", 7, 1),
    ("depctr_vm_vsrc", 2, 7),
    ("depctr_va_vcc", 1, 1),
    ("depctr_sa_sdst", 0, 1),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message {
    /// The geometry shader is done. The rest of the number gives an operation and a stream.
    GsDone(u16),
    DeallocateVgprs,
    Other(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportTarget {
    Position(u8),
    Parameter(u8),
    /// A render target, or the like, by its number.
    Other(u8),
}

/// Before gfx11 this is `MSG_GS_DONE`, and since then `MSG_DEALLOC_VGPRS`.
const LAST_MESSAGE: u16 = 3;

impl Control {
    /// Decodes the number that the encoding holds, and that MIR has too.
    pub(super) fn of_number(
        place: Place,
        operation: Operation,
        number: i64,
        generation: Generation,
    ) -> Control {
        let bits = number as u16;
        match place {
            Place::Counts => Control::of_counts(operation, number, generation),
            Place::WaitStates => {
                let width = match generation {
                    Generation::Gfx6 | Generation::Gfx7 => 3,
                    _ if generation < Generation::Gfx12 => 4,
                    _ => 7,
                };
                Control::WaitStates((bits as u8 & ((1 << width) - 1)) + 1)
            }
            Place::HardwareRegister => Control::HardwareRegister {
                id: bits as u8 & 63,
                offset: (bits >> 6) as u8 & 31,
                size: (bits >> 11) as u8 + 1,
            },
            Place::Message => Control::Message(Message::of_number(bits, generation)),
            Place::ExportTarget => Control::Export(match bits as u8 {
                target @ 12..=16 => ExportTarget::Position(target - 12),
                target @ 32..=63 => ExportTarget::Parameter(target - 32),
                target => ExportTarget::Other(target),
            }),
            Place::Attribute => Control::Attribute {
                index: (bits >> 2) as u8,
                channel: bits as u8 & 3,
            },
            Place::IndexMode => Control::IndexMode(bits as u8),
            _ => Control::None,
        }
    }

    fn of_counts(operation: Operation, number: i64, generation: Generation) -> Control {
        let layout = match operation {
            Operation::WaitDependency => return Control::Dependency(Dependency::of_number(number)),
            // RDNA4 ignores the old instruction's operand.
            Operation::Wait if generation >= Generation::Gfx12 => return Control::idle(generation),
            Operation::WaitCounter(counter) => WaitOpcode::Single(counter),
            Operation::WaitLoadAndDs => WaitOpcode::LoadAndDs,
            Operation::WaitStoreAndDs => WaitOpcode::StoreAndDs,
            _ => WaitOpcode::Combined,
        };
        Control::Wait(layout.decode(generation, number))
    }

    /// A wait for everything.
    pub(super) fn idle(generation: Generation) -> Control {
        let exists = |counter: &Counter| Counter::max(*counter, generation).is_some();
        Control::Wait(Wait::drain(Counter::ALL.into_iter().filter(exists)))
    }

    /// What it waits for on the counters.
    pub fn wait(self) -> Wait {
        match self {
            Control::Wait(wait) => wait,
            Control::Dependency(fields) => {
                let mut wait = Wait::NONE;
                wait[Counter::VaVdst] = fields.va_vdst;
                wait[Counter::VmVsrc] = fields.vm_vsrc;
                wait
            }
            _ => Wait::NONE,
        }
    }
}

impl Dependency {
    fn of_number(number: i64) -> Dependency {
        let [
            va_vdst,
            va_sdst,
            va_ssrc,
            hold_cnt,
            vm_vsrc,
            va_vcc,
            sa_sdst,
        ] = DEPENDENCY_FIELDS.map(|(_, shift, largest)| {
            let count = (number >> shift) as u8 & largest;
            (count < largest).then_some(count)
        });
        Dependency {
            va_vdst,
            va_sdst,
            va_ssrc,
            hold_cnt,
            vm_vsrc,
            va_vcc,
            sa_sdst,
        }
    }
}

impl Message {
    fn of_number(number: u16, generation: Generation) -> Message {
        if generation < Generation::Gfx11 && number & 0xf == LAST_MESSAGE {
            Message::GsDone(number >> 4)
        } else if generation >= Generation::Gfx11 && number & 0xff == LAST_MESSAGE {
            Message::DeallocateVgprs
        } else {
            Message::Other(number)
        }
    }
}
