/* Prints the name of each device present. */
#include <kiln.h>
#include <stdio.h>

int main(void) {
    for (int i = 0; i < kiln_device_count(); i++) puts(kiln_device_name(i));
    return 0;
}
