"""What bytes mean. Nothing here touches a socket, a device or a clock."""
