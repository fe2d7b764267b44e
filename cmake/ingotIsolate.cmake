# Gives one variant's inline functions and virtual tables names of their own. The linker keeps one copy of each
# name, and could otherwise keep a copy whose instructions the processor lacks.
#
#   cmake -DNM=... -DOBJCOPY=... -DSET=avx2 -DINPUT=joined.o -DOUTPUT=isolated.o -P ingotIsolate.cmake
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND ${NM} --defined-only ${INPUT} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
# `n` marks the name of the section group that holds a constructor's or a destructor's forms.
string(REGEX MATCHALL " ([Wn] _Z|V _ZT[VTC])[^\n]*" shared "${symbols}")
# A name that holds an ingot::X86 is this variant's own already, and other files call it.
list(FILTER shared EXCLUDE REGEX "3X86E")
list(TRANSFORM shared REPLACE "^ . (.*)$" "\\1 \\1.${SET}")
list(REMOVE_DUPLICATES shared)
list(JOIN shared "\n" renames)
file(WRITE ${OUTPUT}.names "# old new\n${renames}\n")
execute_process(COMMAND ${OBJCOPY} --redefine-syms=${OUTPUT}.names ${INPUT} ${OUTPUT} COMMAND_ERROR_IS_FATAL ANY)
