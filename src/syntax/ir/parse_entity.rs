//! The grammar of functions, variables and aliases.

use std::borrow::Cow;

use super::lexer::TokenKind;
use super::parser::{Parser, Result, starts_type};
use super::{
    Attachments, Block, Function, Header, LocalId, Module, Operand, Parameter, Symbol, Type,
    Variable,
};

impl<'a> Parser<'_, 'a> {
    /// `('define' | 'declare') attachments attributes type name '(' parameters ')' attributes
    /// attachments`
    pub fn header(&mut self) -> Result<Header<'a>> {
        self.advance();
        let mut attachments = Attachments::default();
        self.attachments(&mut attachments)?;
        let prefix = self.attributes(starts_type)?;
        let result = self.ty()?;
        self.take(TokenKind::Global, "the function's name")?;
        self.expect("(")?;
        let parameters = self.list(")", Self::parameter)?;
        let takes_operand = |word: &str| matches!(word, "personality" | "prefix" | "prologue");
        let attributes = self.attributes(takes_operand)?;
        while takes_operand(self.word()) {
            self.advance();
            self.operand()?;
        }
        self.attachments(&mut attachments)?;
        Ok(Header {
            prefix,
            result,
            is_variadic: parameters.iter().any(Option::is_none),
            parameters: parameters.into_iter().flatten().collect(),
            attributes,
            attachments,
        })
    }

    /// `type attributes name? | '...'`
    fn parameter(&mut self) -> Result<Option<Parameter<'a>>> {
        if self.eat_word("...") {
            return Ok(None);
        }
        let ty = self.ty()?;
        let attributes = self.attributes(|_| false)?;
        let name = self.name_if(TokenKind::Local);
        let name = self.name_or_number(name);
        self.locals.id(name);
        Ok(Some(Parameter { ty, attributes }))
    }

    fn name_if(&mut self, kind: TokenKind) -> Option<&'a str> {
        (self.token.kind == kind).then(|| self.advance().text)
    }

    /// A value or a block with no name has the number after the last one used.
    fn name_or_number(&mut self, name: Option<&'a str>) -> Cow<'a, str> {
        let name = name.map_or_else(|| self.next_number.to_string().into(), Cow::Borrowed);
        if let Ok(number) = name.parse::<u32>() {
            self.next_number = number.saturating_add(1);
        }
        name
    }

    /// `header '{' (label? instruction+)+ '}'`
    pub fn function(&mut self) -> Result<Function<'a>> {
        let header = self.header()?;
        self.expect("{")?;
        let mut blocks = Vec::new();
        while !self.is_at(b'}') && self.word() != "uselistorder" {
            let label = self.name_if(TokenKind::Label);
            let label = self.name_or_number(label);
            let id = self.blocks.id(label) as usize;
            let block = self.block()?;
            blocks.resize_with(self.blocks.names.len(), Block::default);
            blocks[id] = block;
        }
        if blocks.is_empty() || blocks.iter().any(|block| block.instructions.is_empty()) {
            return self.fail("a definition of each block");
        }
        Ok(Function {
            header,
            blocks,
            local_names: std::mem::take(&mut self.locals.names),
        })
    }

    /// `(debug-record | (name '=')? instruction)+`, up to a terminator.
    fn block(&mut self) -> Result<Block<'a>> {
        let mut block = Block::default();
        loop {
            while self.name_if(TokenKind::Hash).is_some() {
                self.bracketed()?;
            }
            let name = self.name_if(TokenKind::Local);
            if name.is_some() {
                self.expect("=")?;
            }
            let is_last = matches!(self.word(), "ret" | "br" | "switch" | "unreachable");
            let mut instruction = self.instruction()?;
            if instruction.ty != Type::Void {
                let name = self.name_or_number(name);
                instruction.result = Some(LocalId(self.locals.id(name)));
            }
            block.instructions.push(instruction);
            if is_last {
                return Ok(block);
            }
        }
    }

    /// `name '=' keywords ('global' | 'constant') type value? (',' property)*`
    pub fn variable(&mut self) -> Result<Variable<'a>> {
        const REPLACEABLE: [&str; 4] = ["weak", "linkonce", "common", "externally_initialized"];
        self.advance();
        self.expect("=")?;
        let keywords = self.attributes(|word| matches!(word, "global" | "constant"))?;
        let is_constant = self.advance().text == "constant";
        let mut variable = Variable {
            ty: self.ty()?,
            address_space: keywords.number("addrspace").unwrap_or(0) as u32,
            alignment: None,
            is_fixed: is_constant && !REPLACEABLE.iter().any(|keyword| keywords.has(keyword)),
            initializer: None,
            attachments: Attachments::default(),
        };
        if !keywords.has("external") && !keywords.has("extern_weak") {
            variable.initializer = Some(self.operand_of(variable.ty.clone())?);
        }
        while self.eat(b',') {
            let property = self.attributes(|_| false)?;
            variable.alignment = property.number("align").or(variable.alignment);
            self.attachments(&mut variable.attachments)?;
        }
        Ok(variable)
    }

    /// `name '=' keywords 'alias' type parameter-types? ',' operand`
    pub fn aliasee(&mut self) -> Result<Operand<'a>> {
        self.advance();
        self.expect("=")?;
        self.attributes(|word| matches!(word, "alias" | "ifunc"))?;
        self.expect("alias")?;
        self.ty()?;
        if self.is_at(b'(') {
            self.bracketed()?;
        }
        self.expect(",")?;
        self.operand()
    }
}

impl<'a> Module<'a> {
    fn parser(&self, symbol: &Symbol) -> Parser<'_, 'a> {
        Parser::new(self, symbol.span.clone(), symbol.line)
    }

    pub fn header(&self, function: &Symbol) -> Result<Header<'a>> {
        self.parser(function).header()
    }

    pub fn function(&self, definition: &Symbol) -> Result<Function<'a>> {
        self.parser(definition).function()
    }

    pub fn variable(&self, variable: &Symbol) -> Result<Variable<'a>> {
        self.parser(variable).variable()
    }

    /// What an alias stands for.
    pub fn aliasee(&self, alias: &Symbol) -> Result<Operand<'a>> {
        self.parser(alias).aliasee()
    }
}
