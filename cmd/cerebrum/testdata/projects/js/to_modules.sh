# Turns the project into ES modules.
sed -i.old 's/^module.exports = /export /' src/shop.js
sed -i.old "s/^const assert = .*/import assert from 'node:assert';/; s,^const shop = .*,import * as shop from '../src/shop.js';," test/shop.test.js
sed -i.old 's/^{/{"type": "module", /' package.json
rm src/*.old test/*.old ./*.old
