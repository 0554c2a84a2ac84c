//! The stack frame of a function.

use cranelift_entity::{PrimaryMap, entity_impl};

use super::{Block, PhysReg, Text};

/// An entry of [`Frame::objects`]. It is not the number in `%stack.N`: see [`FrameObject::id`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FrameIndex(u32);
entity_impl!(FrameIndex, "frame");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ObjectKind {
    Variable,
    SpillSlot,
    /// Stands for memory that is allocated while the function runs.
    VariableSized,
}

/// A piece of the stack.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FrameObject {
    /// The N of `%stack.N` or `%fixed-stack.N`.
    pub id: u32,
    /// Whether the calling convention gives its place, as for an argument on the stack.
    pub fixed: bool,
    pub kind: ObjectKind,
    pub size: u64,
    pub align: u32,
    /// From the stack pointer at the function's entry. For an object that is not fixed, frame layout sets it.
    pub offset: i64,
    pub name: Option<Text>,
    pub saved_register: Option<PhysReg>,
    /// The YAML fields that no pass reads, as key and value.
    pub other_fields: Vec<(Text, Text)>,
}

/// A function's use of the stack.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Frame {
    pub objects: PrimaryMap<FrameIndex, FrameObject>,
    /// The whole size, once the frame is laid out.
    pub stack_size: u64,
    pub is_laid_out: bool,
    /// The most stack that the arguments of any call take.
    pub max_call_frame_size: u64,
    /// The strictest alignment among those arguments; 0 where the target does not record it.
    pub max_call_frame_align: u32,
    pub has_calls: bool,
    /// The block whose start the prologue goes to, if that is not the entry.
    pub save_point: Option<Block>,
    /// The slot of the stack guard, which the target puts above all other objects.
    pub guard: Option<FrameIndex>,
    /// The function asks for its frame or return address, or the input asks for a frame pointer that we honour.
    pub needs_frame_pointer: bool,
    /// The selector has found the objects too far from the frame pointer, in a frame of variable size.
    pub needs_base_pointer: bool,
    /// The next free id of a `%stack.N` and of a `%fixed-stack.N`.
    next_ids: [u32; 2],
}

impl Frame {
    pub fn add(&mut self, kind: ObjectKind, size: u64, align: u32) -> FrameIndex {
        self.add_numbered(false, kind, size, align, 0)
    }

    pub fn add_fixed(&mut self, size: u64, align: u32, offset: i64) -> FrameIndex {
        self.add_numbered(true, ObjectKind::Variable, size, align, offset)
    }

    fn add_numbered(&mut self, fixed: bool, kind: ObjectKind, size: u64, align: u32, offset: i64) -> FrameIndex {
        let id = self.next_ids[usize::from(fixed)];
        let other_fields = Vec::new();
        self.insert(FrameObject {
            id,
            fixed,
            kind,
            size,
            align,
            offset,
            name: None,
            saved_register: None,
            other_fields,
        })
    }

    /// Adds an object that already has its id.
    pub fn insert(&mut self, object: FrameObject) -> FrameIndex {
        let next = &mut self.next_ids[usize::from(object.fixed)];
        *next = (*next).max(object.id.saturating_add(1));
        self.objects.push(object)
    }

    pub fn has_variable_sized_objects(&self) -> bool {
        self.objects.values().any(|object| object.kind == ObjectKind::VariableSized)
    }

    /// The strictest alignment among the objects that the function places itself.
    pub fn max_align(&self) -> u32 {
        let placed = self.objects.values().filter(|object| !object.fixed && object.kind != ObjectKind::VariableSized);
        placed.map(|object| object.align).max().unwrap_or(1)
    }
}
