#include "Target.h"
#include "Compat.h"
#include "llvm/ADT/StringExtras.h"

namespace ccwrap {

bool hasFeature(const Function &F, StringRef Name) {
  return is_contained(split(F.getFnAttribute("target-features").getValueAsString(), ','), ("+" + Name).str());
}

static bool isUsualFloat(Type *T) { return T->getScalarType()->isFloatTy() || T->getScalarType()->isDoubleTy(); }

static Fusion fusionOnX86(const Function &F, Type *T) {
  if (T->isX86_FP80Ty() || T->isFP128Ty()) return Fusion::Never;
  if (!isUsualFloat(T)) return Fusion::Unknown;
  return hasFeature(F, "fma") || hasFeature(F, "fma4") ? Fusion::Always : Fusion::Never;
}

static Fusion fusionOnAArch64(const Function &F, Type *T) {
  return isUsualFloat(T) && hasFeature(F, "fp-armv8") ? Fusion::Always : Fusion::Unknown;
}

static Fusion fusionOnHexagon(const Function &F, Type *T) {
  bool HasHVX = F.getFnAttribute("target-features").getValueAsString().contains("+hvx");
  return T->isFloatTy() && !HasHVX ? Fusion::Always : Fusion::Unknown;
}

// x86-64-v3 without FMA, which rounds differently, and F16C. Wide/Processor.cpp tests for each of them.
static constexpr StringRef AVX2 = "+sse3,+ssse3,+sse4.1,+sse4.2,+popcnt,+movbe,+avx,+avx2,+bmi,+bmi2,+lzcnt";

static constexpr ModeRegister MXCSR{"stmxcsr $1\n\tmovl $1, $0", 0x1F80, 0x6000, 0x1F80, "=x,0"};
static constexpr ModeRegister FPCR{"mrs ${0:x}, fpcr", 0x9F00, 0xC00000, 0, "=w,0"};

static const Target Targets[] = {
    {Triple::x86_64, fusionOnX86, AVX2, &MXCSR, true, true},
    {Triple::x86, fusionOnX86, "", nullptr, false, true},
    {Triple::aarch64, fusionOnAArch64, "", &FPCR},
    {Triple::aarch64_be, fusionOnAArch64, "", &FPCR},
    {Triple::hexagon, fusionOnHexagon},
};

const Target &Target::of(const Function &F) {
  static const Target Other{Triple::UnknownArch, [](const Function &, Type *) { return Fusion::Unknown; }};
  Triple::ArchType Own = tripleOf(*F.getParent()).getArch();
  const Target *Found = find_if(Targets, [&](const Target &Each) { return Each.Architecture == Own; });
  return Found == std::end(Targets) ? Other : *Found;
}

Fusion fusion(const Function &F, Type *T) { return Target::of(F).Fuses(F, T); }

} // namespace ccwrap
