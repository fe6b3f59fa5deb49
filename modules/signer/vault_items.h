/* What the guard keeps in the vault. Each item starts with its format. */
#ifndef ETCH_VAULT_ITEMS_H
#define ETCH_VAULT_ITEMS_H

#define VAULT_FORMAT        1
#define VAULT_BUDGET_FORMAT 2

enum vault_item {
	VAULT_ORIGIN = 1,  /* Whether the key is a development key. Written before the key. */
	VAULT_BUDGET = 2,  /* Written after the key. */
	VAULT_ACCOUNT = 3, /* The address and the policy. Written last: it ends provisioning. */
};

#endif
