# Writes every source under FOLDER into OUTPUT as the table that src/compile/embedded.h declares.
file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${FOLDER}/*.c ${FOLDER}/*.h)
list(SORT paths)
set(arrays "")
set(rows "")
foreach(path IN LISTS paths)
  string(MAKE_C_IDENTIFIER "file_${path}" name)
  file(READ ${FOLDER}/${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char ${name}[] = {${bytes}0};\n")
  string(APPEND rows "    {\"${path}\", (const char *)${name}, sizeof ${name} - 1},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"compile/embedded.h\"\n${arrays}"
                     "const embedded_file embedded_files[] = {\n${rows}    {0, 0, 0}};\n")
