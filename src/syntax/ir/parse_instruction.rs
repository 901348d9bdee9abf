//! The grammar of instructions and constant expressions.

use super::lexer::TokenKind;
use super::parser::{Parser, Result, starts_type};
use super::{
    Atomicity, Attachments, Attributes, Binary, BlockId, Call, Callee, Cast, Flags, Instruction,
    Opcode, Operand, Predicate, Primitive, Type, Value,
};

/// The opcode that a word names. What it carries is filled in when the rest is parsed.
fn opcode_named<'a>(word: &str) -> Option<Opcode<'a>> {
    Some(match word {
        "add" => Opcode::Binary(Binary::Add),
        "sub" => Opcode::Binary(Binary::Sub),
        "mul" => Opcode::Binary(Binary::Mul),
        "udiv" => Opcode::Binary(Binary::UDiv),
        "sdiv" => Opcode::Binary(Binary::SDiv),
        "urem" => Opcode::Binary(Binary::URem),
        "srem" => Opcode::Binary(Binary::SRem),
        "shl" => Opcode::Binary(Binary::Shl),
        "lshr" => Opcode::Binary(Binary::LShr),
        "ashr" => Opcode::Binary(Binary::AShr),
        "and" => Opcode::Binary(Binary::And),
        "or" => Opcode::Binary(Binary::Or),
        "xor" => Opcode::Binary(Binary::Xor),
        "fadd" => Opcode::Binary(Binary::FAdd),
        "fsub" => Opcode::Binary(Binary::FSub),
        "fmul" => Opcode::Binary(Binary::FMul),
        "fdiv" => Opcode::Binary(Binary::FDiv),
        "frem" => Opcode::Binary(Binary::FRem),
        "trunc" => Opcode::Cast(Cast::Trunc),
        "zext" => Opcode::Cast(Cast::ZExt),
        "sext" => Opcode::Cast(Cast::SExt),
        "fptrunc" | "fpext" => Opcode::Cast(Cast::FpResize),
        "fptoui" => Opcode::Cast(Cast::FpToUi),
        "fptosi" => Opcode::Cast(Cast::FpToSi),
        "uitofp" => Opcode::Cast(Cast::UiToFp),
        "sitofp" => Opcode::Cast(Cast::SiToFp),
        "ptrtoint" | "ptrtoaddr" => Opcode::Cast(Cast::PtrToInt),
        "inttoptr" => Opcode::Cast(Cast::IntToPtr),
        "bitcast" => Opcode::Cast(Cast::Bits),
        "addrspacecast" => Opcode::Cast(Cast::AddressSpace),
        "fneg" => Opcode::FNeg,
        "icmp" => Opcode::ICmp(Predicate::empty()),
        "fcmp" => Opcode::FCmp(Predicate::empty()),
        "select" => Opcode::Select,
        "freeze" => Opcode::Freeze,
        "extractelement" => Opcode::ExtractElement,
        "insertelement" => Opcode::InsertElement,
        "shufflevector" => Opcode::ShuffleVector,
        "extractvalue" => Opcode::ExtractValue(Vec::new()),
        "insertvalue" => Opcode::InsertValue(Vec::new()),
        "alloca" => Opcode::Alloca(Type::Void),
        "getelementptr" => Opcode::GetElementPtr(Type::Void),
        "load" => Opcode::Load,
        "store" => Opcode::Store,
        "fence" => Opcode::Fence,
        "cmpxchg" => Opcode::CmpXchg,
        "atomicrmw" => Opcode::AtomicRmw(""),
        "phi" => Opcode::Phi(Vec::new()),
        "ret" => Opcode::Return,
        "br" => Opcode::Branch(Vec::new()),
        "switch" => Opcode::Switch(Vec::new()),
        "unreachable" => Opcode::Unreachable,
        _ => return None,
    })
}

fn starts_call(word: &str) -> bool {
    matches!(word, "call" | "tail" | "musttail" | "notail")
}

pub fn is_opcode(word: &str) -> bool {
    starts_call(word)
        || opcode_named(word).is_some()
        || matches!(word, "invoke" | "callbr" | "indirectbr" | "resume")
}

/// Whether a word starts a value, and so ends the attributes before it.
fn starts_value(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit() || first == '-' || first == '+')
        || matches!(word.get(1..3), Some("0x"))
        || matches!(
            word,
            "true" | "false" | "null" | "undef" | "poison" | "none"
        )
        || matches!(word, "zeroinitializer" | "splat" | "c" | "blockaddress")
        || matches!(word, "dso_local_equivalent" | "no_cfi")
        || is_opcode(word)
}

fn flag_named(word: &str) -> Option<Flags> {
    Some(match word {
        "nuw" => Flags::NUW,
        "nsw" | "nusw" | "inbounds" => Flags::NSW,
        "exact" => Flags::EXACT,
        "disjoint" => Flags::DISJOINT,
        "nneg" => Flags::NNEG,
        "samesign" => Flags::SAMESIGN,
        "nnan" => Flags::NNAN,
        "ninf" => Flags::NINF,
        "nsz" => Flags::NSZ,
        "arcp" => Flags::ARCP,
        "contract" => Flags::CONTRACT,
        "afn" => Flags::AFN,
        "reassoc" => Flags::REASSOC,
        "fast" => Flags::FAST,
        "volatile" => Flags::VOLATILE,
        "atomic" => Flags::ATOMIC,
        "weak" => Flags::WEAK,
        _ => return None,
    })
}

impl Predicate {
    /// `fcmp`'s predicates, in the order of their numbers.
    const FLOAT_NAMES: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge",
        "ult", "ule", "une", "true",
    ];

    pub fn of_floats(name: &str) -> Option<Predicate> {
        let number = Self::FLOAT_NAMES.iter().position(|known| *known == name)?;
        Predicate::from_bits(number as u8)
    }

    pub fn of_integers(name: &str) -> Option<Predicate> {
        let (sign, relation) = match name.strip_prefix('s') {
            Some(relation) => (Predicate::SIGNED, relation),
            None => (Predicate::empty(), name.trim_start_matches('u')),
        };
        let mut ordered = Self::FLOAT_NAMES[..7].iter();
        let number = ordered.position(|known| known[1..] == *relation)?;
        Some(Predicate::from_bits(number as u8)? | sign)
    }
}

impl<'a> Parser<'_, 'a> {
    /// An instruction with its flags, and as yet no type or operands.
    fn start_instruction(&mut self) -> Result<Instruction<'a>> {
        let line = self.line();
        let Some(opcode) = opcode_named(self.word()) else {
            return self.fail("an instruction that GPUs run");
        };
        self.advance();
        Ok(Instruction {
            result: None,
            ty: Type::Void,
            opcode,
            operands: Vec::new(),
            flags: self.flags(),
            alignment: None,
            atomicity: None,
            attachments: Attachments::default(),
            line,
        })
    }

    fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while let Some(flag) = flag_named(self.word()) {
            flags |= flag;
            self.advance();
        }
        flags
    }

    /// `opcode flags predicate? '(' (type ',')? operands ('to' type)? ')'`
    pub fn expression(&mut self) -> Result<Instruction<'a>> {
        let mut expression = self.start_instruction()?;
        self.predicate(&mut expression.opcode)?;
        self.expect("(")?;
        if let Opcode::GetElementPtr(source) = &mut expression.opcode {
            *source = self.ty()?;
            self.expect(",")?;
        }
        self.operands(&mut expression)?;
        self.expect(")")?;
        Ok(expression)
    }

    /// An instruction, from its opcode on.
    pub fn instruction(&mut self) -> Result<Instruction<'a>> {
        let mut instruction = if starts_call(self.word()) {
            self.call()?
        } else {
            let mut instruction = self.start_instruction()?;
            self.instruction_body(&mut instruction)?;
            instruction
        };
        instruction.atomicity = self.atomicity()?.map(Box::new);
        while self.eat(b',') {
            if self.eat_word("align") {
                instruction.alignment = Some(self.number()?);
            } else if let Some(space) = self.address_space()? {
                instruction.ty = Type::Primitive(Primitive::Pointer(space));
            } else {
                self.attachments(&mut instruction.attachments)?;
            }
        }
        Ok(instruction)
    }

    fn instruction_body(&mut self, instruction: &mut Instruction<'a>) -> Result<()> {
        self.predicate(&mut instruction.opcode)?;
        let operands = &mut instruction.operands;
        match &mut instruction.opcode {
            Opcode::Unreachable | Opcode::Fence => {}
            Opcode::Return if self.eat_word("void") => {}
            Opcode::Branch(targets) => {
                if self.word() != "label" {
                    operands.push(self.operand()?);
                    self.expect(",")?;
                    targets.push(self.label()?);
                    self.expect(",")?;
                }
                targets.push(self.label()?);
            }
            Opcode::Switch(targets) => {
                operands.push(self.operand()?);
                self.expect(",")?;
                targets.push(self.label()?);
                self.expect("[")?;
                while !self.eat(b']') {
                    operands.push(self.operand()?);
                    self.expect(",")?;
                    targets.push(self.label()?);
                }
            }
            Opcode::Phi(blocks) => {
                instruction.ty = self.ty()?;
                while self.eat(b'[') {
                    operands.push(self.operand_of(instruction.ty.clone())?);
                    self.expect(",")?;
                    blocks.push(self.block_name()?);
                    self.expect("]")?;
                    self.eat_comma_before_operand();
                }
            }
            Opcode::Binary(_) | Opcode::ICmp(_) | Opcode::FCmp(_) => {
                let first = self.operand()?;
                self.expect(",")?;
                let second = self.operand_of(first.ty.clone())?;
                *operands = vec![first, second];
                instruction.ty = self.result_type(instruction)?;
            }
            Opcode::Alloca(allocated) => {
                *allocated = self.ty()?;
                instruction.ty = Type::Primitive(Primitive::Pointer(0));
                if self.eat_comma_before_operand() {
                    operands.push(self.operand()?);
                }
            }
            Opcode::Load => {
                instruction.ty = self.ty()?;
                self.expect(",")?;
                operands.push(self.operand()?);
            }
            Opcode::GetElementPtr(source) => {
                *source = self.ty()?;
                self.expect(",")?;
                self.operands(instruction)?;
            }
            Opcode::AtomicRmw(operation) => {
                self.eat_word("elementwise");
                *operation = self.take(TokenKind::Word, "an atomic operation")?;
                self.operands(instruction)?;
            }
            _ => self.operands(instruction)?,
        }
        Ok(())
    }

    fn predicate(&mut self, opcode: &mut Opcode) -> Result<()> {
        let (predicate, found) = match opcode {
            Opcode::ICmp(predicate) => (predicate, Predicate::of_integers(self.word())),
            Opcode::FCmp(predicate) => (predicate, Predicate::of_floats(self.word())),
            _ => return Ok(()),
        };
        let Some(found) = found else {
            return self.fail("a predicate");
        };
        *predicate = found;
        self.advance();
        Ok(())
    }

    /// Takes a comma, unless an alignment, an address space or metadata follows it.
    fn eat_comma_before_operand(&mut self) -> bool {
        if !self.is_at(b',') {
            return false;
        }
        let next = self.look_ahead();
        let ends = next.kind == TokenKind::Metadata || matches!(next.text, "align" | "addrspace");
        !ends && self.eat(b',')
    }

    /// `operand (',' operand)* (',' index)* ('to' type)?`, which settles the result's type.
    fn operands(&mut self, instruction: &mut Instruction<'a>) -> Result<()> {
        instruction.operands.push(self.operand()?);
        while self.eat_comma_before_operand() {
            match &mut instruction.opcode {
                Opcode::ExtractValue(indices) => indices.push(self.number()?),
                Opcode::InsertValue(indices) if instruction.operands.len() == 2 => {
                    indices.push(self.number()?);
                }
                _ => instruction.operands.push(self.operand()?),
            }
        }
        instruction.ty = self.result_type(instruction)?;
        Ok(())
    }

    fn result_type(&mut self, instruction: &Instruction) -> Result<Type> {
        let boolean = Primitive::Integer(1);
        let ty = match (&instruction.opcode, instruction.operands.as_slice()) {
            (Opcode::Cast(_), [_]) => {
                self.expect("to")?;
                Some(self.ty()?)
            }
            (Opcode::Return, [_]) | (Opcode::Store, [_, _]) => Some(Type::Void),
            (Opcode::FNeg | Opcode::Freeze, [same])
            | (Opcode::Binary(_) | Opcode::InsertValue(_), [same, _])
            | (Opcode::InsertElement, [same, _, _])
            | (Opcode::AtomicRmw(_), [_, same])
            | (Opcode::Select, [_, same, _]) => Some(same.ty.clone()),
            (Opcode::ICmp(_) | Opcode::FCmp(_), [first, _]) => Some(first.ty.with_element(boolean)),
            (Opcode::ExtractElement, [vector, _]) => vector.ty.member(0),
            (Opcode::ShuffleVector, [vector, _, mask]) => {
                let element = vector.ty.primitive();
                element.map(|element| mask.ty.with_element(element))
            }
            (Opcode::ExtractValue(indices), [aggregate]) => {
                let mut indices = indices.iter();
                indices.try_fold(aggregate.ty.clone(), |ty, index| ty.member(*index))
            }
            (Opcode::GetElementPtr(_), operands @ [base, ..]) => {
                let vector = operands.iter().find(|o| matches!(o.ty, Type::Vector(..)));
                let pointer = base.ty.primitive();
                pointer.map(|pointer| vector.unwrap_or(base).ty.with_element(pointer))
            }
            (Opcode::CmpXchg, [_, expected, _]) => Some(Type::Struct {
                packed: false,
                fields: [expected.ty.clone(), Type::Primitive(boolean)].into(),
            }),
            _ => None,
        };
        ty.map_or_else(|| self.fail("operands that suit the instruction"), Ok)
    }

    /// `('syncscope' '(' string ')')? ordering? ordering?`
    fn atomicity(&mut self) -> Result<Option<Atomicity<'a>>> {
        const ORDERINGS: [&str; 6] = [
            "unordered",
            "monotonic",
            "acquire",
            "release",
            "acq_rel",
            "seq_cst",
        ];
        let mut scope = "";
        if self.eat_word("syncscope") {
            self.expect("(")?;
            scope = self.take(TokenKind::String, "a scope")?;
            self.expect(")")?;
        }
        let mut orderings = [""; 2];
        for ordering in &mut orderings {
            if ORDERINGS.contains(&self.word()) {
                *ordering = self.advance().text;
            }
        }
        let [ordering, failure] = orderings;
        Ok((!ordering.is_empty()).then_some(Atomicity {
            scope,
            ordering,
            failure,
        }))
    }

    /// `'label' block`
    fn label(&mut self) -> Result<BlockId> {
        self.expect("label")?;
        self.block_name()
    }

    fn block_name(&mut self) -> Result<BlockId> {
        let name = self.take(TokenKind::Local, "a block")?;
        Ok(BlockId(self.blocks.id(name.into())))
    }

    /// `tail? 'call' flags attributes type parameter-types? callee '(' arguments ')' attributes
    /// bundles?`
    fn call(&mut self) -> Result<Instruction<'a>> {
        let line = self.line();
        if self.advance().text != "call" {
            self.expect("call")?;
        }
        let flags = self.flags();
        let prefix = self.attributes(starts_type)?;
        let ty = self.ty()?;
        let is_variadic = self.is_at(b'(') && self.bracketed()?.contains("...");
        let callee = self.callee()?;
        self.expect("(")?;
        let (argument_attributes, operands) = self.list(")", Self::argument)?.into_iter().unzip();
        let attributes = self.attributes(is_opcode)?;
        if self.is_at(b'[') {
            self.bracketed()?;
        }
        Ok(Instruction {
            result: None,
            ty,
            opcode: Opcode::Call(Box::new(Call {
                callee,
                prefix,
                argument_attributes,
                is_variadic,
                attributes,
            })),
            operands,
            flags,
            alignment: None,
            atomicity: None,
            attachments: Attachments::default(),
            line,
        })
    }

    /// `value | 'asm' keyword* string ',' string`
    fn callee(&mut self) -> Result<Callee<'a>> {
        if !self.eat_word("asm") {
            let pointer = Type::Primitive(Primitive::Pointer(0));
            return Ok(Callee::Value(self.value(&pointer)?));
        }
        while self.token.kind == TokenKind::Word {
            self.advance();
        }
        let text = self.take(TokenKind::String, "assembly")?;
        self.expect(",")?;
        let constraints = self.take(TokenKind::String, "constraints")?;
        Ok(Callee::InlineAssembly { text, constraints })
    }

    /// `type attributes value | 'metadata' (metadata | operand)`
    fn argument(&mut self) -> Result<(Attributes<'a>, Operand<'a>)> {
        if self.word() == "metadata" && self.look_ahead().kind != TokenKind::Metadata {
            // Only debug information wraps a value in metadata.
            let ty = self.ty()?;
            self.operand()?;
            let value = Value::Metadata("");
            return Ok((Attributes::default(), Operand { ty, value }));
        }
        let ty = self.ty()?;
        let attributes = self.attributes(starts_value)?;
        Ok((attributes, self.operand_of(ty)?))
    }
}
