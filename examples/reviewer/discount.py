def calculate_discount(price: float, quantity: int, is_member: bool) -> float:
    """Return the price of an order. Members get a tenth off five items or more."""
    total = price * quantity
    if is_member and quantity >= 5:
        return total * 0.9
    return total
