// Prints the IPv4 address that a member takes if it is given none.
#include "../../unit/expect.h"

#include <resil_group.h>

int main(void) {
    unsigned char key[RESIL_GROUP_KEY_SIZE] = {0};
    struct resil_group *group =
        resil_group_open(&(struct resil_group_options){.key = key}, NULL, 0);
    EXPECT(group);
    struct resil_group_card card = resil_group_card(group);
    printf("%d.%d.%d.%d\n", card.address[12], card.address[13], card.address[14], card.address[15]);
    resil_group_close(group);
    return 0;
}
