//! Takes the steps of machine IR, and keeps the activations of its functions.

use std::ops::Range;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::frame::RECORD_BYTES;
use super::{Code, Function, Lent, Move, Node, Step, Storage, address_of};
use crate::mir::text::register_name;
use crate::mir::{Block, PhysReg};
use crate::sim::machine::Program;
use crate::sim::{Abi, Access, Fault, Memory, MirBundle, Processor, Simulator, Stop};

/// The values of some registers, one after the other.
type Bytes = SmallVec<[u8; 64]>;

#[derive(Clone)]
pub(in crate::sim) struct State {
    activations: Vec<Activation>,
    /// For each activation, its virtual registers, and then the physical ones that it must keep.
    values: Vec<u8>,
    /// For each node.
    counts: Vec<u64>,
}

#[derive(Clone, Copy, Default)]
struct Activation {
    function: u32,
    /// None before the first block.
    block: Option<Block>,
    /// Where its values start.
    start: usize,
    entry_stack: u32,
    objects: u32,
    return_address: u32,
}

impl State {
    pub fn new(code: &Code) -> State {
        State { activations: Vec::new(), values: Vec::new(), counts: vec![0; code.nodes.len()] }
    }

    pub fn bytes(&self) -> usize {
        self.values.len() + size_of_val(&*self.activations) + size_of_val(&*self.counts)
    }

    pub fn counts(&self) -> impl Iterator<Item = (Range<u32>, u64)> {
        self.counts.iter().enumerate().map(|(index, &count)| (address_of(index)..address_of(index + 1), count))
    }

    /// Those of the function that `pc` is in.
    pub fn virtual_registers(&self, code: &Code, pc: u32) -> Vec<(String, Vec<u8>)> {
        let running = code.index(pc).map(|index| code.nodes[index].0);
        let Some(top) = self.activations.last().filter(|top| Some(top.function) == running) else { return Vec::new() };
        let Function { func, offsets, .. } = &code.functions[top.function as usize];
        let value = |index: usize| &self.values[top.start..][offsets[index] as usize..offsets[index + 1] as usize];
        let mut defined: Vec<_> =
            func.all_insts().flat_map(|id| func[id].defs()).filter_map(|def| def.reg.virt()).collect();
        defined.sort_unstable();
        defined.dedup();
        defined.into_iter().map(|reg| (register_name(func, reg), value(reg.index()).to_vec())).collect()
    }

    /// Goes through the starts of functions and blocks, up to the next step.
    #[inline]
    pub fn enter_blocks(
        &mut self,
        program: &Program,
        processor: &mut dyn Processor,
        memory: &mut Memory,
    ) -> Result<(), Fault> {
        let code = &program.machine_ir;
        while let Some(index) = code.index(processor.pc()) {
            let (function, ref node) = code.nodes[index];
            match node {
                _ if !code.functions[function as usize].needs_activation()
                    && matches!(node, Node::Entry | Node::Block(..)) => {}
                Node::Entry => self.activate(function, program, processor, memory)?,
                Node::Block(block, edges) => {
                    let from = self.activation(function)?.block.replace(*block);
                    if let Ok(edge) = edges.binary_search_by_key(&from, |&(from, _)| Some(from)) {
                        self.registers(program.simulator, processor).apply(&edges[edge].1);
                    } else if !edges.is_empty() {
                        return Err(Fault::illegal(format_args!("the phis of `{block}` have no value for this edge")));
                    }
                }
                _ => break,
            }
            processor.jump(address_of(index + 1));
        }
        Ok(())
    }

    /// A step that the processor does not see is counted in `own_steps`.
    pub fn step(
        &mut self,
        program: &Program,
        processor: &mut dyn Processor,
        memory: &mut Memory,
        own_steps: &mut u64,
    ) -> Result<(), Stop> {
        let (code, address) = (&program.machine_ir, processor.pc());
        let index = code.index(address).ok_or(Fault::NoCode { address })?;
        let (number, ref node) = code.nodes[index];
        let function = &code.functions[number as usize];
        if function.needs_activation() {
            self.activation(number)?;
        }
        let result = match node {
            Node::Moves(moves) => {
                self.registers(program.simulator, processor).apply(moves);
                processor.jump(address + MirBundle::SIZE);
                *own_steps += 1;
                Ok(())
            }
            Node::Bundle(step) => self.run_bundle(step, function, program, processor, memory),
            Node::Fault(fault) => Err(fault.clone().into()),
            Node::Entry | Node::Block(..) => Err(Fault::NoCode { address }.into()),
        };
        self.counts[index] += u64::from(!matches!(result, Err(Stop::Fault(..))));
        result
    }

    fn run_bundle(
        &mut self,
        step: &Step,
        function: &Function,
        program: &Program,
        processor: &mut dyn Processor,
        memory: &mut Memory,
    ) -> Result<(), Stop> {
        let (top, abi) = (self.activations.last().copied().unwrap_or_default(), program.abi);
        let mut registers = self.registers(program.simulator, processor);
        let mut own_values = Bytes::new();
        for loan in &step.loans {
            registers.read(Storage::Physical(loan.reg), &mut own_values);
            match loan.value {
                Lent::Value(from) => registers.apply(&[Move { to: Storage::Physical(loan.reg), from }]),
                Lent::Object(offset) => registers.processor.set_word(loan.reg, top.objects.wrapping_add(offset)),
                Lent::FixedObject(offset) => {
                    registers.processor.set_word(loan.reg, top.entry_stack.wrapping_add_signed(offset));
                }
            }
        }
        // Without an epilogue, the calls of the function have overwritten its return address.
        let link = (step.returns && function.frame.is_some()).then(|| registers.processor.word(abi.link));
        if link.is_some() {
            registers.processor.set_word(abi.link, top.return_address);
        }
        let result = registers.processor.run_mir(&function.func, &step.bundle, memory);
        let is_done = !matches!(result, Err(Stop::Fault(..)));
        for loan in step.loans.iter() {
            if is_done && let Some(to) = loan.result {
                registers.apply(&[Move { to, from: Storage::Physical(loan.reg) }]);
            }
        }
        registers.restore(step.loans.iter().map(|loan| loan.reg), &own_values);

        let has_branched = is_done && processor.pc() != step.bundle.address + MirBundle::SIZE;
        if step.returns && has_branched && function.needs_activation() {
            self.deactivate(function, program, processor);
        } else if let Some(link) = link {
            processor.set_word(abi.link, link);
        }
        result
    }

    fn activation(&mut self, function: u32) -> Result<&mut Activation, Fault> {
        let top = self.activations.last_mut().filter(|top| top.function == function);
        top.ok_or_else(|| Fault::not_simulated("a jump from one function of machine IR into another"))
    }

    fn activate(
        &mut self,
        number: u32,
        program: &Program,
        processor: &mut dyn Processor,
        memory: &mut Memory,
    ) -> Result<(), Fault> {
        let (function, abi, start) = (&program.machine_ir.functions[number as usize], program.abi, self.values.len());
        if (self.bytes() + function.value_bytes()) as u64 > memory.limit() {
            return Err(Fault::memory_limit(memory.limit()));
        }
        let (entry_stack, return_address) = (processor.word(abi.stack_pointer), processor.word(abi.link));
        let mut activation =
            Activation { function: number, block: None, start, entry_stack, objects: 0, return_address };
        let mut kept = Bytes::new();
        if let Some(frame) = &function.frame {
            let registers = self.registers(program.simulator, processor);
            for reg in kept_registers(abi) {
                registers.read(Storage::Physical(reg), &mut kept);
            }
            if frame.moves_stack {
                let record = entry_stack.wrapping_sub(frame.fixed_bytes + RECORD_BYTES);
                let overflow = Fault::Unmapped { address: record, size: frame.object_bytes, access: Access::Store };
                activation.objects = record.checked_sub(frame.object_bytes).ok_or(overflow)? & !(frame.align - 1);
                let old_frame = u64::from(processor.word(abi.frame_pointer));
                memory.store(record, (u64::from(return_address) << 32 | old_frame).to_le_bytes())?;
                processor.set_word(abi.frame_pointer, record);
                processor.set_word(abi.stack_pointer, activation.objects.wrapping_sub(frame.outgoing_bytes));
            }
        }
        self.values.resize(start + function.value_bytes(), 0);
        self.values.extend(kept);
        self.activations.push(activation);
        Ok(())
    }

    fn deactivate(&mut self, function: &Function, program: &Program, processor: &mut dyn Processor) {
        let Some(Activation { start, .. }) = self.activations.pop() else { return };
        let kept = Bytes::from_slice(&self.values[start + function.value_bytes()..]);
        self.values.truncate(start);
        if function.frame.is_some() {
            self.registers(program.simulator, processor).restore(kept_registers(program.abi), &kept);
        }
    }

    fn registers<'a>(&'a mut self, simulator: &'static Simulator, processor: &'a mut dyn Processor) -> Registers<'a> {
        let start = self.activations.last().map_or(0, |top| top.start);
        Registers { simulator, processor, values: &mut self.values[start..] }
    }
}

fn kept_registers(abi: &Abi) -> impl Iterator<Item = PhysReg> {
    abi.callee_saved.iter().copied().chain([abi.stack_pointer, abi.frame_pointer])
}

/// The physical registers, and the virtual ones of the newest activation.
struct Registers<'a> {
    simulator: &'static Simulator,
    processor: &'a mut dyn Processor,
    values: &'a mut [u8],
}

impl Registers<'_> {
    fn size(&self, storage: Storage) -> usize {
        match storage {
            Storage::Physical(reg) => (self.simulator.register_bytes)(reg),
            Storage::Virtual { size, .. } => size as usize,
        }
    }

    /// Appends the value.
    fn read(&self, storage: Storage, out: &mut Bytes) {
        let (start, size) = (out.len(), self.size(storage));
        match storage {
            Storage::Physical(reg) => {
                out.resize(start + size, 0);
                self.processor.read(reg, &mut out[start..]);
            }
            Storage::Virtual { offset, .. } => out.extend_from_slice(&self.values[offset as usize..][..size]),
        }
    }

    /// Takes the value from the front of `bytes`.
    fn write(&mut self, storage: Storage, bytes: &mut &[u8]) {
        let value;
        (value, *bytes) = bytes.split_at(self.size(storage));
        match storage {
            Storage::Physical(reg) => self.processor.write(reg, value),
            Storage::Virtual { offset, .. } => self.values[offset as usize..][..value.len()].copy_from_slice(value),
        }
    }

    fn apply(&mut self, moves: &[Move]) {
        let mut moved = Bytes::new();
        for &Move { to, from } in moves {
            let end = moved.len() + self.size(to);
            self.read(from, &mut moved);
            moved.resize(end, 0);
        }
        let mut rest = &moved[..];
        for &Move { to, .. } in moves {
            self.write(to, &mut rest);
        }
    }

    fn restore(&mut self, regs: impl Iterator<Item = PhysReg>, mut bytes: &[u8]) {
        for reg in regs {
            self.write(Storage::Physical(reg), &mut bytes);
        }
    }
}
