//! Faults as findings.

use super::fault::{Fault, Guard, Need, Ordering, Purpose, Suspect};
use super::hardware::Bits;
use super::source::Request;
use super::view::View;
use crate::checks::site::{Maker, Mark, Site, mark, primary};
use crate::checks::waits::Scope;
use crate::code::{Category, ItemId};
use crate::finding::{Bug, Finding, Rule, Severity, bugs};
use crate::gpu::Generation;
use crate::isa::Action;

const MISSING_CACHE_CONTROL: Rule = Rule {
    id: "missing-cache-control",
    severity: Severity::Error,
    summary: "The code lacks a cache bit, an invalidate or a write-back that its IR asks for.",
};

pub const RULES: &[Rule] = &[MISSING_CACHE_CONTROL];

pub struct Describer<'a> {
    pub view: &'a View<'a>,
    pub site: Site<'a>,
}

/// `an agent-scope`
fn with_article(scope: Scope) -> String {
    let article = if scope == Scope::Agent { "an" } else { "a" };
    format!("{article} {scope}-scope")
}

fn noun(action: Option<Action>) -> &'static str {
    match action {
        None => "fence",
        Some(Action::Load) => "load",
        Some(Action::Store) => "store",
        Some(_) => "read-modify-write",
    }
}

fn warning(finding: Finding) -> Finding {
    Finding {
        severity: Severity::Warning,
        ..finding
    }
}

impl Describer<'_> {
    pub fn describe(&self, fault: Fault) -> Finding {
        match fault {
            Fault::Bits {
                access,
                purpose,
                needed,
            } => self.bits(access, purpose, needed),
            Fault::WriteBack { release, deadline } => {
                let needs = self.view.caches.spell_write_back(release.scope);
                let harm = "other waves may not see the earlier stores";
                self.control(("release", release), deadline, needs, harm)
            }
            Fault::Invalidate {
                acquire,
                deadline,
                is_misordered,
            } => self.invalidate(acquire, deadline, is_misordered),
            Fault::ScalarLoad {
                load,
                guard,
                is_doubtful,
            } => self.scalar_load(load, guard, is_doubtful),
            Fault::Lost {
                request,
                need,
                suspect,
                is_doubtful,
            } => self.lost(request, need, suspect, is_doubtful),
        }
    }

    fn name(&self, id: ItemId) -> String {
        let text = self.site.code.text(id);
        match text.split_whitespace().next() {
            Some(mnemonic) if mnemonic != ";" => format!("`{mnemonic}`"),
            _ => "the end of the shader part".to_owned(),
        }
    }

    fn bug(&self, bug: &Bug) -> Option<String> {
        match self.site.place.maker {
            Maker::Llvm(Some(version)) => bug.name_in(version),
            _ => None,
        }
    }

    fn at(&self, id: ItemId, message: String, needs: String, mut marks: Vec<Mark>) -> Finding {
        marks.push(primary(id, format!("needs {needs}")));
        let finding = Finding {
            consumer: Some(self.site.code.text(id).into_owned()),
            consumer_kind: Some(Category::of_item(self.site.code.item(id))),
            needs: Some(needs),
            ..MISSING_CACHE_CONTROL.finding(message)
        };
        self.site.locate(finding, marks, Vec::new())
    }

    fn bits(&self, access: ItemId, purpose: Purpose, needed: Bits) -> Finding {
        let (name, needs) = (self.name(access), self.view.caches.spell(needed));
        let noun = noun(self.view.program.op(access).vector_action());
        let what = match purpose {
            Purpose::Atomic(scope) => format!("{} atomic {noun}", with_article(scope)),
            Purpose::Volatile => format!("a volatile {noun}"),
            Purpose::Nontemporal => format!("a nontemporal {noun}"),
        };
        let message = format!("{name} is {what}, and lacks the cache bits for that");
        let mut finding = self.at(access, message, needs, Vec::new());
        if purpose == Purpose::Nontemporal {
            let note = "this is a hint, so its loss costs only speed";
            finding.notes.push(note.to_owned());
            return warning(finding);
        }
        finding
    }

    fn mark_ordering(&self, kind: &str, ordering: Ordering) -> Mark {
        let label = if ordering.is_fence {
            format!("the {kind} fence stands here")
        } else {
            format!("the {kind}")
        };
        mark(ordering.at, label)
    }

    fn control(
        &self,
        (kind, ordering): (&str, Ordering),
        deadline: ItemId,
        needs: String,
        harm: &str,
    ) -> Finding {
        let fence = if ordering.is_fence { " fence" } else { "" };
        let message = format!(
            "{} {kind}{fence} lacks {needs} before {}, so {harm}",
            with_article(ordering.scope),
            self.name(deadline)
        );
        let marks = vec![self.mark_ordering(kind, ordering)];
        self.at(deadline, message, needs, marks)
    }

    fn invalidate(&self, acquire: Ordering, deadline: ItemId, is_misordered: bool) -> Finding {
        let needs = self.view.caches.spell_invalidate(acquire.scope);
        let harm = "later loads may find stale data";
        let mut finding = self.control(("acquire", acquire), deadline, needs, harm);
        if is_misordered {
            let note = "the inner cache is emptied first, and can refill from the outer one";
            finding.notes.push(note.to_owned());
            if self.site.code.subtarget.generation() >= Generation::Gfx10 {
                finding.known_bug = self.bug(bugs::INNER_CACHE_FIRST);
            }
        }
        finding
    }

    fn scalar_load(&self, load: ItemId, guard: Guard, is_doubtful: bool) -> Finding {
        let Guard { acquire, read } = guard;
        let message = format!(
            "{} reads global memory after {} acquire, which does not empty the scalar cache",
            self.name(load),
            with_article(acquire.scope)
        );
        let mut marks = vec![self.mark_ordering("acquire", acquire)];
        if read != acquire.at {
            marks.push(mark(read, "the atomic read that it pairs with"));
        }
        let mut finding = self.at(load, message, "a vector load".to_owned(), marks);
        // In both bugs it is LLVM's analysis of the IR that calls the memory unclobbered.
        if self.view.memory(load).is_some_and(|it| it.is_unclobbered) {
            let is_acquiring = self.view.order(read).is_some_and(|it| it.acquires);
            finding.known_bug = match self.view.cached_action(read) {
                Some(Action::Atomic) => self.bug(bugs::SCALAR_LOAD_AFTER_ACQUIRE),
                _ if is_acquiring => None,
                _ => self.bug(bugs::SCALAR_LOAD_AFTER_POLL),
            };
        }
        if is_doubtful {
            let note = "this does no harm if its pointer comes from a `noalias` parameter";
            finding.notes.push(note.to_owned());
            return warning(finding);
        }
        finding
    }

    fn lost(
        &self,
        request: Request,
        need: Need,
        suspect: Option<Suspect>,
        is_doubtful: bool,
    ) -> Finding {
        let caches = &self.view.caches;
        let scope = caches.real_scope(request.order.scope);
        let (kind, needs) = match (need, request.action) {
            (Need::Bits, Some(action)) => {
                let bits = caches.atomics(action).bits_for(scope);
                ("atomic", caches.spell(bits.unwrap_or(Bits::empty())))
            }
            (Need::WriteBack, _) => ("release", caches.spell_write_back(scope)),
            _ => ("acquire", caches.spell_invalidate(scope)),
        };
        let noun = noun(request.action);
        let lack = match need {
            Need::Bits => format!("no {noun} with {needs} is there for it"),
            _ => format!("the code has no {needs}"),
        };
        let message = format!(
            "the IR has {} {kind} {noun}, but {lack}",
            with_article(scope)
        );
        let mut finding = match suspect {
            Some(it) if it.is_alone => self.at(it.access, message, needs, Vec::new()),
            _ => Finding {
                function: Some(self.site.place.name.to_owned()),
                needs: Some(needs),
                ..MISSING_CACHE_CONTROL.finding(message)
            },
        };
        let note = format!("the {noun} is on line {} of the IR", request.line);
        finding.notes.push(note);
        if need == Need::Bits && request.is_buffer && suspect.is_some() {
            finding.known_bug = self.bug(bugs::FAT_POINTER_SCOPE);
        }
        if is_doubtful {
            let note = "the compiler may have found it to be dead code";
            finding.notes.push(note.to_owned());
            return warning(finding);
        }
        finding
    }
}
