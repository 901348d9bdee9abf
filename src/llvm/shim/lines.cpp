// Reads the line tables of a code object's DWARF. The Rust side is in ../lines.rs.

#include "shim.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/DebugInfo/DWARF/DWARFDebugLine.h"
#include "llvm/Object/ObjectFile.h"

using namespace llvm;

struct LineRow {
  // 0 in a linked object, whose addresses need no section.
  uint32_t Section;
  uint64_t Address;
  // Line 0 stands for code that belongs to no line.
  uint32_t Line, Column;
  Str File;
};

// Rust's collector.
struct LineTable;
extern "C" void wavediff_add_line(LineTable *Out, const LineRow *Row);

// A table that is damaged gives the rows before the damage.
extern "C" void wavediff_read_lines(Str Bytes, LineTable *Out) {
  auto Object = expectedToOptional(object::ObjectFile::createObjectFile(MemoryBufferRef(Bytes.ref(), "")));
  if (!Object)
    return;
  auto Ignore = [](Error Problem) { consumeError(std::move(Problem)); };
  auto Dwarf =
      DWARFContext::create(**Object, DWARFContext::ProcessDebugRelocations::Process, nullptr, "", Ignore, Ignore);
  for (const auto &Unit : Dwarf->compile_units()) {
    const DWARFDebugLine::LineTable *Table = Dwarf->getLineTableForUnit(Unit.get());
    if (!Table)
      continue;
    for (const DWARFDebugLine::Row &Row : Table->Rows) {
      std::string File;
      Table->getFileNameByIndex(Row.File, "", DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath, File);
      bool HasSection = Row.Address.SectionIndex != object::SectionedAddress::UndefSection;
      LineRow Own{HasSection ? uint32_t(Row.Address.SectionIndex) : 0, Row.Address.Address,
                  Row.EndSequence ? 0 : Row.Line, Row.Column, str(File)};
      wavediff_add_line(Out, &Own);
    }
  }
}
