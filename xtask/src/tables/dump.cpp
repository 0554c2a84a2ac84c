// Asks libLLVM 22 about one target and prints the answers as JSON, one record a line. It interprets nothing:
// the Rust code beside this file does.
//
//   dump TRIPLE CPU FEATURES

#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrItineraries.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

static_assert(LLVM_VERSION_MAJOR == 22, "the tables describe LLVM 22");

using namespace llvm;
using json::Array;
using json::Object;

namespace {

const std::pair<const char *, unsigned> kFlags[] = {
    {"pre_isel", MCID::PreISelOpcode},
    {"variadic", MCID::Variadic},
    {"pseudo", MCID::Pseudo},
    {"meta", MCID::Meta},
    {"return", MCID::Return},
    {"call", MCID::Call},
    {"barrier", MCID::Barrier},
    {"terminator", MCID::Terminator},
    {"branch", MCID::Branch},
    {"indirect_branch", MCID::IndirectBranch},
    {"compare", MCID::Compare},
    {"move_imm", MCID::MoveImm},
    {"may_load", MCID::MayLoad},
    {"may_store", MCID::MayStore},
    {"predicable", MCID::Predicable},
    {"not_duplicable", MCID::NotDuplicable},
    {"side_effects", MCID::UnmodeledSideEffects},
    {"commutable", MCID::Commutable},
    {"rematerializable", MCID::Rematerializable},
    {"cheap_as_move", MCID::CheapAsAMove},
    {"convergent", MCID::Convergent},
};

void emit(const char *kind, Object record) {
  record["kind"] = kind;
  outs() << json::Value(std::move(record)) << '\n';
}

struct Dumper {
  const TargetMachine &machine;
  const TargetSubtargetInfo &subtarget;
  const TargetRegisterInfo &regs = *subtarget.getRegisterInfo();
  const TargetInstrInfo &instrs = *subtarget.getInstrInfo();
  bool hexagon = machine.getTargetTriple().getArch() == Triple::hexagon;
  MCContext context{machine.getTargetTriple(), machine.getMCAsmInfo(), &regs, &subtarget};

  std::unique_ptr<MCInstPrinter> printer() const {
    return std::unique_ptr<MCInstPrinter>(
        machine.getTarget().createMCInstPrinter(machine.getTargetTriple(), 0, *machine.getMCAsmInfo(), instrs, regs));
  }

  template <class Registers> Array names(const Registers &list) const {
    Array result;
    for (auto reg : list)
      result.push_back(regs.getName(reg));
    return result;
  }

  void subRegisterIndices() const {
    for (unsigned sub = 1; sub < regs.getNumSubRegIndices(); ++sub)
      emit("sub", Object{{"name", regs.getSubRegIndexName(sub)},
                         {"offset", regs.getSubRegIdxOffset(sub)},
                         {"bits", regs.getSubRegIdxSize(sub)}});
  }

  void registers() const {
    for (unsigned reg = 1; reg < regs.getNumRegs(); ++reg) {
      Array units, subs;
      for (MCRegUnit unit : regs.regunits(reg))
        units.push_back(static_cast<unsigned>(unit));
      for (MCSubRegIndexIterator it(reg, &regs); it.isValid(); ++it)
        subs.push_back(Array{it.getSubRegIndex(), it.getSubReg().id()});
      std::string text;
      raw_string_ostream stream(text);
      if (hexagon)
        printer()->printRegName(stream, reg);
      emit("reg", Object{{"name", regs.getName(reg)},
                         {"text", text},
                         {"encoding", regs.getEncodingValue(reg)},
                         {"units", std::move(units)},
                         {"subs", std::move(subs)}});
    }
  }

  void classes() const {
    for (const TargetRegisterClass *cls : regs.regclasses()) {
      Array members, subclasses;
      for (MCPhysReg reg : *cls)
        members.push_back(reg);
      for (const TargetRegisterClass *other : regs.regclasses())
        if (cls->hasSubClass(other))
          subclasses.push_back(regs.getRegClassName(other));
      emit("class", Object{{"name", regs.getRegClassName(cls)},
                           {"bits", regs.getRegSizeInBits(*cls).getKnownMinValue()},
                           {"members", std::move(members)},
                           {"subclasses", std::move(subclasses)}});
    }
  }

  void masks() const {
    for (auto [name, mask] : zip(regs.getRegMaskNames(), regs.getRegMasks())) {
      Array keeps;
      for (unsigned reg = 1; reg < regs.getNumRegs(); ++reg)
        if (mask[reg / 32] >> reg % 32 & 1)
          keeps.push_back(reg);
      emit("mask", Object{{"name", name}, {"keeps", std::move(keeps)}});
    }
  }

  Object operand(const MCInstrDesc &desc, unsigned index) const {
    const MCOperandInfo &info = desc.operands()[index];
    int cls = instrs.MCInstrInfo::getOpRegClassID(info, subtarget.getHwMode(MCSubtargetInfo::HwMode_RegInfo));
    return Object{{"class", cls < 0 ? "" : regs.getRegClassName(regs.getRegClass(cls))},
                  {"type", info.OperandType},
                  {"tied", desc.getOperandConstraint(index, MCOI::TIED_TO)},
                  {"early_clobber", desc.getOperandConstraint(index, MCOI::EARLY_CLOBBER) >= 0},
                  {"predicate", info.isPredicate()},
                  {"optional_def", info.isOptionalDef()}};
  }

  // For Hexagon, the whole instruction with OPERAND0, OPERAND1... in it. For the others, the mnemonic.
  std::string syntax(const MCInstrDesc &desc) {
    MCInst inst;
    inst.setOpcode(desc.getOpcode());
    auto fresh = printer();
    auto [mnemonic, printable] = fresh->getMnemonic(inst);
    if (!mnemonic || !printable || instrs.getName(desc.getOpcode()).starts_with("Duplex"))
      return "";
    if (!hexagon)
      return mnemonic;
    for (unsigned index = 0; index < desc.getNumOperands(); ++index)
      inst.addOperand(
          MCOperand::createExpr(MCSymbolRefExpr::create(context.getOrCreateSymbol("OPERAND" + Twine(index)), context)));
    std::string text;
    raw_string_ostream stream(text);
    fresh->printInst(&inst, 0, "", subtarget, stream);
    return text;
  }

  void schedule(const MCInstrDesc &desc, Object &record) const {
    const MCSchedModel &model = subtarget.getSchedModel();
    unsigned cls = desc.getSchedClass();
    if (model.hasInstrSchedModel()) {
      const MCSchedClassDesc &sched = *model.getSchedClassDesc(cls);
      if (sched.isValid() && !sched.isVariant())
        record["latency"] = MCSchedModel::computeInstrLatency(subtarget, sched);
    }
    if (!model.InstrItineraries)
      return;
    InstrItineraryData plan = subtarget.getInstrItineraryForCPU(subtarget.getCPU());
    Array stages, cycles;
    for (const InstrStage *stage = plan.beginStage(cls); stage != plan.endStage(cls); ++stage)
      stages.push_back(stage->getUnits());
    while (std::optional<unsigned> cycle = plan.getOperandCycle(cls, cycles.size()))
      cycles.push_back(*cycle);
    record["stages"] = std::move(stages);
    record["cycles"] = std::move(cycles);
    // A latency belongs to a pair of instructions. The reader taken here is an add.
    if (hexagon && desc.getNumDefs()) {
      bool vector = operand(desc, 0).getString("class")->starts_with("Hvx");
      if (auto latency = plan.getOperandLatency(cls, 0, vector ? vectorAdd : scalarAdd, 1))
        record["latency"] = *latency;
    }
  }

  unsigned schedClassOf(StringRef name) const {
    for (unsigned opcode = 0; opcode < instrs.getNumOpcodes(); ++opcode)
      if (instrs.getName(opcode) == name)
        return instrs.get(opcode).getSchedClass();
    return 0;
  }
  unsigned scalarAdd = schedClassOf("A2_add"), vectorAdd = schedClassOf("V6_vaddw");

  void opcodes() {
    for (unsigned opcode = 0; opcode < instrs.getNumOpcodes(); ++opcode) {
      const MCInstrDesc &desc = instrs.get(opcode);
      Array operands, flags;
      for (unsigned index = 0; index < desc.getNumOperands(); ++index)
        operands.push_back(operand(desc, index));
      for (auto [name, bit] : kFlags)
        if (desc.getFlags() >> bit & 1)
          flags.push_back(name);
      Object record{{"name", instrs.getName(opcode)},
                    {"number", opcode},
                    {"generic", opcode <= TargetOpcode::GENERIC_OP_END},
                    {"size", desc.getSize()},
                    {"defs", desc.getNumDefs()},
                    {"operands", std::move(operands)},
                    {"flags", std::move(flags)},
                    {"implicit_defs", names(desc.implicit_defs())},
                    {"implicit_uses", names(desc.implicit_uses())},
                    {"tsflags", desc.TSFlags},
                    {"syntax", syntax(desc)}};
      schedule(desc, record);
      emit("op", std::move(record));
    }
  }
};

} // namespace

int main(int argc, char **argv) {
  if (argc != 4) {
    errs() << "usage: dump TRIPLE CPU FEATURES\n";
    return 2;
  }
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  Triple triple(argv[1]);
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target) {
    errs() << error << '\n';
    return 1;
  }
  std::unique_ptr<TargetMachine> machine(target->createTargetMachine(triple, argv[2], argv[3], {}, std::nullopt));
  // Only a function has a subtarget.
  LLVMContext llvm;
  Module module("", llvm);
  auto *type = FunctionType::get(Type::getVoidTy(llvm), false);
  Function *function = Function::Create(type, Function::ExternalLinkage, "f", module);
  Dumper dumper{*machine, *machine->getSubtargetImpl(*function)};
  dumper.subRegisterIndices();
  dumper.registers();
  dumper.classes();
  dumper.masks();
  dumper.opcodes();
}
