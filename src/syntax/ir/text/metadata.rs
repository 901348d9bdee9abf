//! Edits of metadata.

use rustc_hash::FxHashSet;

use super::{Edits, is_mark, is_word, lines_with, tokens};
use crate::syntax::ir::Module;
use crate::syntax::ir::lexer::{TokenKind, token_at};

/// Adds `shift` to the number of every node, in IR or in MIR.
pub fn with_metadata_shifted(text: &str, shift: u64) -> String {
    let mut edits = Edits::new(text);
    for (line, start) in lines_with(text, "!") {
        for token in tokens(line, start) {
            if token.kind == TokenKind::Metadata
                && let Ok(number) = token.text.parse::<u32>()
            {
                edits.replace(
                    token.start..token.end,
                    &format!("!{}", u64::from(number) + shift),
                );
            }
        }
    }
    edits.finish()
}

/// LLVM 24 came to require a flag as the second element of each domain of alias scopes. This adds
/// it where it is missing, as false, which means what a domain always meant.
pub fn with_domain_flags(ir: &str) -> String {
    let module = Module::new(ir);
    let mut lists = FxHashSet::default();
    for kind in ["alias.scope", "noalias"] {
        for (line, start) in lines_with(ir, kind) {
            for token in tokens(line, start) {
                if token.kind == TokenKind::Metadata && token.text == kind {
                    let list = token_at(line, token.end);
                    lists.insert(&ir[list.start..list.end]);
                }
            }
        }
    }
    let scopes = lists.into_iter().flat_map(|list| module.elements(list));
    let domains: FxHashSet<_> = scopes
        .filter_map(|scope| module.elements(scope).nth(1))
        .collect();
    let mut edits = Edits::new(ir);
    for (line, start) in lines_with(ir, "!{") {
        let node = token_at(line, start);
        if !domains.contains(&ir[node.start..node.end]) {
            continue;
        }
        let ends_element = |token: &_| is_mark(*token, b',') || is_mark(*token, b'}');
        if let Some(end) = tokens(line, start).find(ends_element)
            && !is_word(token_at(line, end.end), "i1")
        {
            edits.replace(end.start..end.start, ", i1 false");
        }
    }
    edits.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_domains_get_the_flag_and_only_once() {
        let ir = |flag| {
            format!(
                "define void @f(ptr %p) {{\n  store i8 0, ptr %p, !noalias !0, !other !5\n  ret void\n}}\n\
             !0 = !{{!1, !2}}\n!1 = !{{!\"a\", !3}}\n!2 = distinct !{{!2, !4}}\n\
             !3 = !{{!\"named\"{flag}, !\"why, then\"}}\n!4 = distinct !{{!4{flag}}}\n!5 = distinct !{{!5}}\n"
            )
        };
        assert_eq!(with_domain_flags(&ir("")), ir(", i1 false"));
        assert_eq!(with_domain_flags(&ir(", i1 true")), ir(", i1 true"));
    }

    #[test]
    fn only_numbered_nodes_are_shifted() {
        assert_eq!(
            with_metadata_shifted("INLINEASM &\"!1\", !2, mmra !30 :: (load, !tbaa !4)", 100),
            "INLINEASM &\"!1\", !102, mmra !130 :: (load, !tbaa !104)"
        );
    }
}
