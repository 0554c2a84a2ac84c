// Asks LLVM 22's AMDGPU back end what its public headers do not tell, and prints a line of JSON for each opcode.
//
//   encodings CPU...
//
// The shared library hides the functions declared below, so this program is linked with the static libraries.

#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

static_assert(LLVM_VERSION_MAJOR == 22, "the declarations below are those of LLVM 22");

namespace llvm {
struct SIInstrInfo {
  int pseudoToMCOpcode(int opcode) const;
  int commuteOpcode(unsigned opcode) const;
};
namespace AMDGPU {
enum class OpName : uint8_t;
OpName getOperandIdxName(uint16_t opcode, int16_t index);
int getVOPe32(uint16_t opcode);
} // namespace AMDGPU
} // namespace llvm

using namespace llvm;

namespace {

struct Gpu {
  std::unique_ptr<TargetMachine> machine;
  const TargetSubtargetInfo *subtarget;
  std::unique_ptr<MCInstPrinter> printer;

  const TargetInstrInfo &instrs() const { return *subtarget->getInstrInfo(); }
  const SIInstrInfo &hidden() const { return reinterpret_cast<const SIInstrInfo &>(instrs()); }

  // The first word of the instruction that encodes a pseudo-instruction. Empty if the GPU has no encoding for it.
  std::string mnemonic(unsigned pseudo) const {
    int real = hidden().pseudoToMCOpcode(pseudo);
    if (real < 0 || instrs().get(real).isPseudo())
      return "";
    MCInst inst;
    inst.setOpcode(real);
    for (const MCOperandInfo &info : instrs().get(real).operands()) {
      int cls = instrs().MCInstrInfo::getOpRegClassID(info, subtarget->getHwMode(MCSubtargetInfo::HwMode_RegInfo));
      const TargetRegisterInfo &regs = *subtarget->getRegisterInfo();
      inst.addOperand(cls < 0 ? MCOperand::createImm(0) : MCOperand::createReg(regs.getRegClass(cls)->getRegister(0)));
    }
    std::string text;
    raw_string_ostream stream(text);
    printer->printInst(&inst, 0, "", *subtarget, stream);
    return getToken(text).first.str();
  }
};

} // namespace

int main(int argc, char **argv) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  Triple triple("amdgcn-amd-amdhsa");
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  // Only a function has a subtarget.
  LLVMContext llvm;
  Module module("", llvm);
  auto *type = FunctionType::get(Type::getVoidTy(llvm), false);
  Function *function = Function::Create(type, Function::ExternalLinkage, "f", module);

  std::vector<Gpu> gpus(argc - 1);
  for (auto [index, gpu] : enumerate(gpus)) {
    gpu.machine.reset(target->createTargetMachine(triple, argv[index + 1], "", {}, std::nullopt));
    gpu.subtarget = gpu.machine->getSubtargetImpl(*function);
    gpu.printer.reset(target->createMCInstPrinter(triple, 0, *gpu.machine->getMCAsmInfo(), gpu.instrs(),
                                                  *gpu.subtarget->getRegisterInfo()));
  }

  const TargetInstrInfo &instrs = gpus.at(0).instrs();
  auto name = [&](int opcode) { return opcode < 0 ? "" : instrs.getName(opcode); };
  for (unsigned opcode = TargetOpcode::GENERIC_OP_END + 1; opcode < instrs.getNumOpcodes(); ++opcode) {
    const MCInstrDesc &desc = instrs.get(opcode);
    if (!desc.isPseudo())
      continue;
    json::Array mnemonics, operandNames;
    for (const Gpu &gpu : gpus)
      mnemonics.push_back(gpu.mnemonic(opcode));
    for (unsigned index = 0; index < desc.getNumOperands(); ++index)
      operandNames.push_back(static_cast<unsigned>(AMDGPU::getOperandIdxName(opcode, index)));
    outs() << json::Value(json::Object{{"name", name(opcode)},
                                       {"mnemonics", std::move(mnemonics)},
                                       {"operand_names", std::move(operandNames)},
                                       {"e32", name(AMDGPU::getVOPe32(opcode))},
                                       {"commuted", name(desc.isCommutable() ? gpus[0].hidden().commuteOpcode(opcode) : -1)}})
           << '\n';
  }
}
