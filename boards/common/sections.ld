/* Places a program in the regions VECTORS, FLASH and RAM, which a board's script defines. */
ENTRY(reset)

/* To change it, pass --defsym=stack_bytes=N to the linker before the script. */
stack_bytes = DEFINED(stack_bytes) ? stack_bytes : 64K;

SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > VECTORS
  .text : { *(.text .text.*) } > FLASH
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > FLASH
  .ARM.extab : { *(.ARM.extab*) } > FLASH
  .ARM.exidx : {
    __exidx_start = .;
    *(.ARM.exidx*)
    __exidx_end = .;
  } > FLASH
  .init_array : ALIGN(4) {
    constructors_start = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
    KEEP(*(.init_array))
    constructors_end = .;
  } > FLASH

  /* First in RAM, so that a stack that overflows cannot spoil the data. */
  .stack (NOLOAD) : ALIGN(8) {
    stack_limit = .;
    . += stack_bytes;
    stack_top = .;
  } > RAM
  .data : ALIGN(4) {
    data_start = .;
    *(.data .data.* .sdata .sdata.*)
    . = ALIGN(4);
    data_end = .;
  } > RAM AT > FLASH
  data_image = LOADADDR(.data);
  .bss (NOLOAD) : ALIGN(4) {
    bss_start = .;
    *(.bss .bss.* .sbss .sbss.* COMMON)
    . = ALIGN(4);
    bss_end = .;
  } > RAM AT > RAM

  free_ram_start = ALIGN(bss_end, 8);
  free_ram_end = ORIGIN(RAM) + LENGTH(RAM);
}
