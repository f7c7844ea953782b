import unittest

from discount import calculate_discount


class DiscountTest(unittest.TestCase):
    def test_member_with_a_large_order(self):
        self.assertEqual(calculate_discount(10, 10, True), 90)

    def test_small_order(self):
        self.assertEqual(calculate_discount(10, 2, True), 20)
