//! The values that a run with no IR makes up.

use super::Basis;

/// One number that a run may be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    /// The word of the kernel's arguments at this offset.
    Argument(u32),
    GroupId(usize),
    /// A register of code whose start nothing describes.
    Register(usize),
    /// What global memory holds multiples of, where addresses have these upper 32 bits.
    Memory(u32),
    /// Every word that is read from LDS.
    Lds,
    /// Every result that comes of data and is not worked out.
    Computed,
}

impl Input {
    pub fn is_data(self) -> bool {
        matches!(self, Input::Memory(_) | Input::Lds | Input::Computed)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inputs {
    /// For all that are not listed, but the group's id.
    usual: u32,
    listed: Vec<(Input, u32)>,
}

impl Inputs {
    pub fn all(usual: u32) -> Inputs {
        let listed = Vec::new();
        Inputs { usual, listed }
    }

    pub fn value(&self, input: Input) -> u32 {
        match (self.listed.iter().find(|(own, _)| *own == input), input) {
            (Some((_, value)), _) => *value,
            (None, Input::GroupId(_)) => 0,
            (None, _) => self.usual,
        }
    }

    pub fn set(&mut self, input: Input, value: u32) {
        self.listed.retain(|(own, _)| *own != input);
        self.listed.push((input, value));
    }
}

/// Gives each input a bit of a `Basis`. If there are too many, some share one.
#[derive(Debug, Default)]
pub struct Names(Vec<Input>);

impl Names {
    pub(super) fn basis(&mut self, input: Input) -> Basis {
        let known = self.0.iter().position(|own| *own == input);
        let position = known.unwrap_or_else(|| {
            self.0.push(input);
            self.0.len() - 1
        });
        let kind = match input {
            Input::GroupId(_) => Basis::EXACT,
            Input::Argument(_) | Input::Register(_) => Basis::INVENTED,
            Input::Memory(_) | Input::Lds | Input::Computed => Basis::INVENTED | Basis::DATA,
        };
        kind | Names::bit(position)
    }

    fn bit(position: usize) -> Basis {
        Basis::from_bits_retain(1 << (position % Basis::INPUT_BITS))
    }

    /// The inputs that a value may rest on.
    pub fn inputs_of(&self, basis: Basis) -> Vec<Input> {
        let numbered = self.0.iter().enumerate();
        numbered
            .filter(|(position, _)| basis.has(Names::bit(*position)))
            .map(|(_, input)| *input)
            .collect()
    }
}
