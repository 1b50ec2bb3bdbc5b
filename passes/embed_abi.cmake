# Writes the declarations between the markers of resil_abi.h as string constants, without comments.
# Usage: cmake -D INPUT=resil_abi.h -D OUTPUT=abi_text.h -P embed_abi.cmake

file(READ "${INPUT}" header)

function(extract marker result)
  string(FIND "${header}" "// ${marker} BEGINS" begin)
  string(FIND "${header}" "// ${marker} ENDS" end)
  if(begin EQUAL -1 OR end EQUAL -1)
    message(FATAL_ERROR "${INPUT} lacks a '${marker}' marker")
  endif()
  math(EXPR length "${end} - ${begin}")
  string(SUBSTRING "${header}" ${begin} ${length} text)
  string(REGEX REPLACE "\n *(//|#)[^\n]*" "" text "\n${text}")
  string(REGEX REPLACE " *//[^\n]*" "" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

extract("PRELUDE" c_text)
extract("C++ PRELUDE" cxx_text)
file(WRITE "${OUTPUT}"
  "constexpr const char *abi_text = R\"abi(${c_text})abi\";\n"
  "constexpr const char *cxx_abi_text = R\"abi(${cxx_text})abi\";\n")
