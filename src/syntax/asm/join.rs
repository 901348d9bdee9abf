//! Makes one function of the pieces of code that run into each other.
//!
//! Hand-written code falls from one symbol into the next, jumps between symbols, and calls
//! subroutines that follow no convention. Only a call by the convention is a boundary.

use rustc_hash::FxHashMap;

use super::targets::{RETURN_ADDRESS, Target, Targets};
use super::{Body, Function, Statement};

/// The pieces are in layout order, and so is the result.
pub fn join_connected(mut pieces: Vec<Function>) -> Vec<Function> {
    if pieces.len() < 2 || pieces.iter().all(|piece| piece.is_compiled) {
        return pieces;
    }
    let Links { called, passes } = Links::between(&pieces);
    for index in called {
        pieces[index].is_called = true;
    }
    let stands_alone: Vec<bool> = pieces.iter().map(stands_alone).collect();
    // Each piece names an earlier one of its group, and the first names itself.
    let mut leaders: Vec<usize> = (0..pieces.len()).collect();
    for (from, to) in passes {
        if !stands_alone[to] {
            let (from, to) = (first_of(&mut leaders, from), first_of(&mut leaders, to));
            leaders[from.max(to)] = from.min(to);
        }
    }
    let mut functions: Vec<Function> = Vec::new();
    let mut positions = FxHashMap::default();
    for (index, piece) in pieces.into_iter().enumerate() {
        let position = *positions
            .entry(first_of(&mut leaders, index))
            .or_insert(functions.len());
        match functions.get_mut(position) {
            Some(function) => {
                function.other_names.push(piece.name);
                if piece.is_kernel {
                    let address = piece.statements.iter().find_map(|each| each.address);
                    let start = address.map_or(Target::Label(piece.name), Target::Address);
                    function.other_starts.push(start);
                }
                function.is_whole &= piece.is_whole;
                function.statements.extend(piece.statements);
            }
            None => functions.push(piece),
        }
    }
    functions
}

fn first_of(leaders: &mut [usize], mut index: usize) -> usize {
    while leaders[index] != index {
        leaders[index] = leaders[leaders[index]];
        index = leaders[index];
    }
    index
}

/// A function of the calling convention must wait on entry for whatever came before it.
fn stands_alone(piece: &Function) -> bool {
    let returns = || piece.statements.iter().any(Statement::is_return);
    piece.is_compiled || (piece.is_called || piece.is_whole) && returns()
}

#[derive(Default)]
struct Links {
    /// The pieces that are called by the convention.
    called: Vec<usize>,
    /// Control passes in some other way from the first piece to the second.
    passes: Vec<(usize, usize)>,
}

impl Links {
    fn between(pieces: &[Function]) -> Links {
        let owners = Owners::of(pieces);
        let mut links = Links::default();
        // The addresses that pieces work out, of which a jump through a register may take any.
        let (mut computed, mut has_indirect_jump) = (Vec::new(), false);
        for (from, piece) in pieces
            .iter()
            .enumerate()
            .filter(|(_, piece)| !piece.is_compiled)
        {
            let targets = Targets::new(&piece.statements);
            let last = piece.statements.iter().rposition(does_work);
            let mut falls_out = last.is_none_or(|last| goes_on(&piece.statements[last]));
            for (index, statement) in piece.statements.iter().enumerate() {
                has_indirect_jump |= statement.is_indirect();
                let Some(target) = targets.of(index) else {
                    continue;
                };
                if let Some(position) = targets.position(target, index) {
                    falls_out |= Some(position) > last;
                } else if let Some((to, is_start)) = owners.find(target, piece.section) {
                    if is_start && is_conventional_call(statement) {
                        links.called.push(to);
                    } else {
                        links.passes.push((from, to));
                    }
                }
            }
            let owner = |target| Some((from, owners.find(target, piece.section)?.0));
            computed.extend(targets.computed().filter_map(owner));
            if falls_out
                && pieces
                    .get(from + 1)
                    .is_some_and(|next| next.section == piece.section)
            {
                links.passes.push((from, from + 1));
            }
        }
        if has_indirect_jump {
            computed.retain(|(_, to)| !links.called.contains(to));
            links.passes.extend(computed);
        }
        links
    }
}

fn does_work(statement: &Statement) -> bool {
    matches!(statement.body, Body::Instruction(_) | Body::Epilog) && !statement.is(&["s_nop"])
}

fn is_conventional_call(statement: &Statement) -> bool {
    statement.is_call() && statement.first_sgpr() == Some(RETURN_ADDRESS)
}

/// A function's last call or trap is taken not to come back.
fn goes_on(last: &Statement) -> bool {
    !(last.ends_flow()
        || last.is(&["s_trap"])
        || is_conventional_call(last)
        || matches!(last.body, Body::Epilog))
}

/// Which piece has each label and each address.
struct Owners<'s> {
    /// With whether the label is at the piece's start.
    labels: FxHashMap<&'s str, (usize, bool)>,
    /// The section and the first address of each piece that has addresses, in order.
    starts: Vec<((u32, u64), usize)>,
    last_addresses: Vec<Option<u64>>,
}

impl<'s> Owners<'s> {
    fn of(pieces: &'s [Function]) -> Self {
        let mut owners = Owners {
            labels: FxHashMap::default(),
            starts: Vec::new(),
            last_addresses: Vec::new(),
        };
        for (index, piece) in pieces.iter().enumerate() {
            let mut is_start = true;
            for statement in &piece.statements {
                if matches!(statement.body, Body::Label) {
                    owners.labels.insert(&statement.text, (index, is_start));
                } else {
                    is_start = false;
                }
            }
            let addresses = || piece.statements.iter().filter_map(|each| each.address);
            if let Some(first) = addresses().next() {
                owners.starts.push(((piece.section, first), index));
            }
            owners.last_addresses.push(addresses().next_back());
        }
        owners.starts.sort_unstable();
        owners
    }

    /// The piece, and whether the target is its start.
    fn find(&self, target: Target, section: u32) -> Option<(usize, bool)> {
        match target {
            Target::Label(name) => self.labels.get(name).copied(),
            Target::Address(address) => {
                let count = self
                    .starts
                    .partition_point(|(start, _)| *start <= (section, address));
                let &((own_section, first), index) = self.starts[..count].last()?;
                let is_inside =
                    own_section == section && Some(address) <= self.last_addresses[index];
                is_inside.then_some((index, first == address))
            }
        }
    }
}
