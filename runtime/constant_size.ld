/* Pads a library with addresses that it never touches. */
SECTIONS {
  .padding (NOLOAD) : { BYTE(0); . = ALIGN(ABSOLUTE(.), 8M); }
} INSERT AFTER .bss;
