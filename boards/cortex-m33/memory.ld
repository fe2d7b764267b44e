/* QEMU's mps2-an505 (Cortex-M33), as the secure state sees it. */
MEMORY {
  FLASH : ORIGIN = 0x10000000, LENGTH = 4M
  RAM : ORIGIN = 0x80000000, LENGTH = 16M
}
REGION_ALIAS("VECTORS", FLASH);
fpga_io = 0x50302000;
uart0 = 0x50200000;

INCLUDE sections.ld
