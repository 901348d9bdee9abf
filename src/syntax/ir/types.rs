//! IR's types. A named struct is replaced by its definition.

use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Primitive(Primitive),
    Vector(u32, Primitive),
    Array(u64, Rc<Type>),
    Struct {
        packed: bool,
        fields: Rc<[Type]>,
    },
    /// A type with no layout: `metadata`, `token`, `label` or an opaque struct.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    /// With its width in bits. LLVM 23's byte types are read as integers.
    Integer(u32),
    Half,
    BFloat,
    Float,
    Double,
    /// With its address space.
    Pointer(u32),
}

impl Type {
    pub const fn integer(bits: u32) -> Type {
        Type::Primitive(Primitive::Integer(bits))
    }

    /// The type itself, or a vector's element.
    pub fn primitive(&self) -> Option<Primitive> {
        match self {
            Type::Primitive(primitive) | Type::Vector(_, primitive) => Some(*primitive),
            _ => None,
        }
    }

    /// The number of elements of a vector, and 1 for any other type.
    pub fn element_count(&self) -> usize {
        match self {
            Type::Vector(count, _) => *count as usize,
            _ => 1,
        }
    }

    /// `element`, or a vector of it if this type is a vector.
    pub fn with_element(&self, element: Primitive) -> Type {
        match self {
            Type::Vector(count, _) => Type::Vector(*count, element),
            _ => Type::Primitive(element),
        }
    }

    /// The type of a struct's field, or of any element of an array or a vector.
    pub fn member(&self, index: u64) -> Option<Type> {
        match self {
            Type::Vector(_, element) => Some(Type::Primitive(*element)),
            Type::Array(_, element) => Some(Type::clone(element)),
            Type::Struct { fields, .. } => fields.get(index as usize).cloned(),
            _ => None,
        }
    }
}
